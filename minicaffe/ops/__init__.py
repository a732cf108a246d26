"""Chooses and launches kernels. Each module pairs with the files of its name in kernels_cl/."""
