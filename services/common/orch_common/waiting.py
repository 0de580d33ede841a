"""Long waits that Ctrl-C can end."""

# Polars and Daft install a handler for Ctrl-C that restarts any wait without a time-out.
FOREVER_S = 1e9
