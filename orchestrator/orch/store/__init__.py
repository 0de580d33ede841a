"""The run folder: its manifest and its two parquet tables."""
