"""The batch epoch: sums by node, and their smoothing over the lattice."""
