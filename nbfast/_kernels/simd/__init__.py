"""What the processor can run, and the primitives that vectorised kernels include."""
