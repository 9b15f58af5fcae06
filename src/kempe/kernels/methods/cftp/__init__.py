"""Heat-bath updates that move every coloring at once: see docs/perfect-sampling.md."""
