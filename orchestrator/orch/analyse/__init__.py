"""Figures and explanations, computed from stored rows alone."""
