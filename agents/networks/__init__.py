"""Neural networks: one as data, many as arrays, and the compiled policy that runs them."""
