"""The k-d tree. `build` drives the kernels of `_tree.pyx`."""
