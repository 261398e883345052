"""The compiled backend. All numba, threads and memory layout are here."""
