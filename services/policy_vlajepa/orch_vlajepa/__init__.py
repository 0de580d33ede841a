"""VLA-JEPA and other LeRobot policies behind the Policy interface."""
