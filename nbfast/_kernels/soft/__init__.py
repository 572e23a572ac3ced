"""Soft votes, and the gradient behind the ranking, in float32. `block` drives the kernels."""
