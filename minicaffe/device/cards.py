"""What a device's facts tell before it runs anything: whether it is fit, and which card it is."""

from __future__ import annotations

import ctypes
import re
import struct
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyopencl as cl

# Drivers for any vendor's cards. The vendor's own is usually faster.
_GENERAL_DRIVERS = ("rusticl", "Clover", "OpenCLOn12", "clvk", "Portable Computing Language")
_PCI_BUS_INFO_KHR, _TOPOLOGY = 0x410F, 0x4037  # the second is AMD's


def why_unfit(device: cl.Device) -> str | None:
    """Return why a device can never build our kernels, or None if it may."""
    for fact in ("version", "opencl_c_version"):  # OpenCL 1.0 cannot tell the second
        if old := re.match(r"OpenCL (C )?1\.[01]\b", getattr(device, fact)):
            is_clover = "Clover" in device.platform.name
            cure = "Mesa's rusticl (set RUSTICL_ENABLE=radeonsi)" if is_clover else "a newer driver"
            return f"its driver has {old[0]}, and minicaffe needs 1.2. Use {cure}"
    if "FPGA Emulation" in f"{device.name} {device.platform.name}":
        return "it is an emulator of FPGAs, whose compiler refuses ordinary OpenCL C"
    if not device.compiler_available:
        return "its driver has no compiler"
    return None


def grouped(gpus: Iterable[cl.Device]) -> list[list[cl.Device]]:
    """Gather the listings of each card, with its vendor's own driver first."""
    cards: list[list[cl.Device]] = []
    for device in sorted(gpus, key=lambda device: device.platform.name in _GENERAL_DRIVERS):
        # What one driver lists twice is two cards, or two parts of one.
        free = [card for card in cards if all(one.platform != device.platform for one in card)]
        same = [card for card in free if _is_same_card(card[0], device)]
        if same:
            same[0].append(device)
        else:
            cards.append([device])
    return cards


def _is_same_card(one: cl.Device, other: cl.Device) -> bool:
    here, there = _pci_address(one), _pci_address(other)
    if here and there:
        return all(ours == theirs for ours, theirs in zip(here, there))
    return (one.vendor_id, one.name.strip()) == (other.vendor_id, other.name.strip())


def _pci_address(device: cl.Device) -> tuple[int, ...]:
    """Return the bus, the slot and the domain, or as many of them as the driver tells."""
    extensions = device.extensions.split()
    if "cl_khr_pci_bus_info" in extensions and (answer := _query(device, _PCI_BUS_INFO_KHR, 16)):
        domain, bus, slot, _ = struct.unpack("4I", answer)
        return bus, slot, domain
    if "cl_amd_device_attribute_query" in extensions and (answer := _query(device, _TOPOLOGY, 24)):
        return answer[21], answer[22]
    return ()


def _query(device: cl.Device, fact: int, size: int) -> bytes:
    """Ask the loader for a fact, as pyopencl does not know the standard one for PCI addresses."""
    import pyopencl as cl

    try:
        ask = ctypes.CDLL("OpenCL" if sys.platform == "win32" else cl._cl.__file__).clGetDeviceInfo
    except (OSError, AttributeError):  # the cards' names have to do
        return b""
    answer = ctypes.create_string_buffer(size)
    failed = ask(ctypes.c_void_p(device.int_ptr), fact, ctypes.c_size_t(size), answer, None)
    return b"" if failed else answer.raw
