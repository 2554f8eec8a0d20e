"""CUDA without a GPU: the product's kernels and launch code, unchanged, on the CPU."""
