"""Dissimilarities and the leaders method."""
