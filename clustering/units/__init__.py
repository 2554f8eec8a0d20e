"""Rows and clusters described as histograms."""
