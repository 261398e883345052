"""Writing SIMD kernels, compiling them with numba, and caching them."""
