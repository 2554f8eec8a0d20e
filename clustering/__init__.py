"""Tables, units, methods, structures and results."""
