"""Hierarchies, kept as pyramids."""
