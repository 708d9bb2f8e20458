"""Many runs at once: sweeps, analyses and the reproductions of both papers."""
