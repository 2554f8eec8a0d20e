"""The primitives as CuPy raw kernels."""
