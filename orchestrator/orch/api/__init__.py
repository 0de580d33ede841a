"""The Python calls behind the commands. Import them from `orch`."""
