"""Compiled kernels. They check nothing: callers pass validated arrays."""
