"""The algorithm: metrics, lattices, starts, schedules and the one training loop."""
