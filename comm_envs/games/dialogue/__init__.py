"""Task and Talk (Kottur et al. 2017): questions and answers about an object."""
