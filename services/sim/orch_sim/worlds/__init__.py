"""A task as LIBERO or robosuite defines it: its model, starts and goals."""
