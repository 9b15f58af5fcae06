"""The ways to sample and count. Each module defines `Method`s, in the shape of `base`."""
