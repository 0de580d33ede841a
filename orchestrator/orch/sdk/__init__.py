"""Evaluates plain Python policies on scenarios, in-process. docs/sdk.md describes it."""
