"""The constructions of two papers on Glauber dynamics, with each bound beside its true value.

*The chordal-graph paper* is "Glauber dynamics for colourings of chordal graphs and graphs of
bounded treewidth". *The random-graph paper* is "Rapid Mixing for Sampling Colorings of Random
Graphs up to Tree Uniqueness Threshold". The names in __init__.pyi load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
