"""Steps the arm and its world as robosuite does, in a fraction of the time."""
