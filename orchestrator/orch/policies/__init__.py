"""Policies that run inside orch itself."""
