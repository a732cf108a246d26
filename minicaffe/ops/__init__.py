"""Chooses and launches kernels. Modules and folders pair by name with those of kernels_cl/."""
