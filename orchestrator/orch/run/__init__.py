"""The episode loop, and running many episodes at once."""
