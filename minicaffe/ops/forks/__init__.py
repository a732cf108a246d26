"""The ops that only the forks' layers need. Their kernels are in kernels_cl/forks/."""
