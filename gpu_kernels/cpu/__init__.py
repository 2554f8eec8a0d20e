"""The primitives in Numba, with SIMD and threads."""
