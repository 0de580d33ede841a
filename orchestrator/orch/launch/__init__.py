"""Finds or starts the servers that a plan names."""
