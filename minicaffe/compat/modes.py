"""Caffe's global switches between CPU and GPU."""

from minicaffe import device


def set_mode_cpu() -> None:
    """Prefer a CPU device. If there is none, a GPU serves."""
    device.prefer("cpu")


def set_mode_gpu() -> None:
    """Prefer a GPU, as is the default. If there is none, a CPU device serves."""
    device.prefer("gpu")
