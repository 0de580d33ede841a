"""One module for each built-in format."""
