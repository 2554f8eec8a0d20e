"""Mastaba."""
