"""`minicaffe device_query`: the OpenCL devices, by the numbers that --gpu takes."""

from typing import Any

from minicaffe import device
from minicaffe.cli import common
from minicaffe.cli.parser import Parser
from minicaffe.device import drivers


def device_query(parser: Parser) -> None:
    parser.flag("gpu", "list only these devices, with commas between")
    wanted = common.comma_list(parser.parse().gpu or "all")
    for word in wanted:
        common.choose_device(word)  # refuses one that is not there
    for number, handle in enumerate(drivers.devices()):
        if "all" in wanted or number in [int(word) for word in wanted]:
            print(f"Device {number}: {drivers.describe(handle)}")
            print_facts(handle)
            for twin in drivers.listings(handle)[1:]:
                print(f"  {'Also listed by:':16}{twin.platform.name}, as {twin.name.strip()}")
    if wanted == ["all"]:
        for handle, reason in drivers.unfit().items():
            print(f"Left out: {handle.name.strip()} ({handle.platform.name}): {reason}")
        print(f"In use: {device.current().name}")


def print_facts(handle: Any) -> None:
    facts = {
        "Vendor": handle.vendor,
        "Platform": handle.platform.version,
        "Version": handle.version,
        "Driver": handle.driver_version,
        "Compute units": f"{handle.max_compute_units} at {handle.max_clock_frequency} MHz",
        "Memory": f"{handle.global_mem_size / 2**20:,.0f} MB",
        "Largest buffer": f"{handle.max_mem_alloc_size / 2**20:,.0f} MB",
        "Local memory": f"{handle.local_mem_size / 2**10:,.0f} KB",
        "Largest group": f"{handle.max_work_group_size} work-items",
    }
    for name, value in facts.items():
        print(f"  {name + ':':16}{value.strip()}")
