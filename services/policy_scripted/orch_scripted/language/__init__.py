"""From an instruction and a scene to a list of steps."""
