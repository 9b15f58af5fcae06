"""Graph generators. Vertices are 0 to n - 1, and the time is about linear in the graph's size."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
