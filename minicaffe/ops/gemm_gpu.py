"""Launches kernels_cl/gemm_gpu.cl."""
