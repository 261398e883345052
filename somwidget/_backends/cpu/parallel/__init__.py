"""Running Python tasks and compiled kernels on several threads."""
