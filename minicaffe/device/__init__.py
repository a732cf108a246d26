"""All that touches OpenCL: the choice of device, memory on it, and kernel launches."""

from minicaffe.device.calls import public_call, user_code
from minicaffe.device.choice import current, prefer, set_device
from minicaffe.device.derived import Derived, packed
from minicaffe.device.faults import Fault
from minicaffe.device.memory import Memory
from minicaffe.device.program import Program
from minicaffe.device.runtime import Device
from minicaffe.device.scratch import scratch
from minicaffe.device.tape import Tape
from minicaffe.device.view import View

__all__ = [
    "Derived",
    "Device",
    "Fault",
    "Memory",
    "Program",
    "Tape",
    "View",
    "current",
    "packed",
    "prefer",
    "public_call",
    "scratch",
    "set_device",
    "user_code",
]
