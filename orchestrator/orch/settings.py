"""Moved."""

from orch_common.settings import Settings, read_settings_file

__all__ = ["Settings", "read_settings_file"]
