"""Writers. None replaces an input, destroys other sheets or layers, or leaves a partial file."""
