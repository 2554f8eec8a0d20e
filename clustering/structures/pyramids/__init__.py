"""Building pyramids: an order, a hierarchy on it, and the overlaps that explain most."""
