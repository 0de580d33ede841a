"""What to run: the settings of a sweep, resolved into a list of episodes."""
