"""Checks that this machine can run a sweep, and that its simulator gives the standard results."""
