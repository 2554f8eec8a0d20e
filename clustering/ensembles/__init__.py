"""Ensembles of soft clusterings that the user steers by merge and split (Hahmann et al.)."""
