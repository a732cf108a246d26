"""Launches kernels_cl/conv_gpu.cl."""
