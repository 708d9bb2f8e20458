"""What compiled kernels stand on: the JIT, SIMD lanes, random draws and threads."""
