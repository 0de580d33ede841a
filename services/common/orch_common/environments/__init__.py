"""Environments with `reset` and `step`. Gymnasium and MuJoCo are imported only when used."""
