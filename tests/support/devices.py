"""The device in use, opened again for each kind of kernel: both vector widths, and the GPU's."""

import functools

import pytest

from minicaffe.device import Device, current

FAMILIES = {
    "cpu8": {"MINICAFFE_KERNELS": "cpu", "MINICAFFE_VECTOR_WIDTH": "8"},
    "cpu16": {"MINICAFFE_KERNELS": "cpu", "MINICAFFE_VECTOR_WIDTH": "16"},
    "gpu": {"MINICAFFE_KERNELS": "gpu", "MINICAFFE_SHARED_MEMORY": "0"},
}


@functools.cache
def device_for(family):
    usual = current()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in FAMILIES[family].items():
            patch.setenv(name, value)
        device = Device(usual.handle)
    return (
        usual
        if (device.lanes, device.shares_memory) == (usual.lanes, usual.shares_memory)
        else device
    )
