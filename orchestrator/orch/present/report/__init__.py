"""The report on a run, in every format. Each module under `sections` adds its own part."""
