"""Demonstrations in, on the schema of rollouts, and rollouts out, for training."""
