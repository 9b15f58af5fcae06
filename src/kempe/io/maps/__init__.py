"""Maps of polygons: reading them, finding neighbors, and writing them back with colors."""
