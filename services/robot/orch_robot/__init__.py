"""A physical robot behind the Sim interface."""
