"""HDF5's strings of variable length, which h5py writes for a `str`, read without libhdf5.

Damage to one makes libhdf5 loop for ever, fill gigabytes or crash. Where such a string is stored,
there are 16 bytes: its length, the address of a heap, and the number of an object in that heap.
"""

import mmap
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_REFERENCE = struct.Struct("<IQI")
_HEAP_OBJECT = struct.Struct("<H6xQ")  # its number and its size
_HEAP_START, _HEAP_HEADER_BYTES = b"GCOL\1\0\0\0", 16
_ATTRIBUTE, _CONTINUATION = 0x0C, 0x10  # types of message in an object's header


def dataset_string(dataset: Any) -> bytes:
    if (offset := dataset.id.get_offset()) is None:
        raise ValueError(f"{dataset.name} must be a string that is stored whole, not in chunks")
    with _mapped(dataset) as file:
        return _from_heap(file, *_REFERENCE.unpack_from(file, offset))


def attribute_string(dataset: Any, header: int, name: str) -> bytes:
    """libhdf5 does not say where an attribute lies, only where its dataset's `header` does."""
    with _mapped(dataset) as file:
        for kind, body in _messages(file, header):
            if kind == _ATTRIBUTE and body.find(name.encode() + b"\0", 8) in (8, 9):
                return _from_heap(file, *_REFERENCE.unpack(body[-_REFERENCE.size :]))
    raise ValueError(f'the "{name}" of {dataset.name} must be a string of fixed length')


def _mapped(dataset: Any) -> mmap.mmap:
    with Path(dataset.file.filename).open("rb") as stream:
        return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)


def _messages(file: mmap.mmap, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the types and bodies of a header's messages. libhdf5 has found its chunks sound."""
    if file[at : at + 4] == b"OHDR":  # version 2: a signature and a checksum frame each chunk
        flags = file[at + 5]
        at += 6 + 16 * bool(flags & 32) + 4 * bool(flags & 16)
        start = at + 2 ** (flags & 3)
        size, frame, prefix = file[at:start], 4, struct.Struct("<BH3x" if flags & 4 else "<BHx")
    else:
        start, size, frame, prefix = at + 16, file[at + 8 : at + 12], 0, struct.Struct("<HH4x")
    chunks = [(start, start + int.from_bytes(size, "little"))]
    for at, end in chunks:
        while at + prefix.size <= end:
            kind, length = prefix.unpack_from(file, at)
            at += prefix.size + length
            yield kind, file[at - length : at]
            if kind == _CONTINUATION:
                start, length = struct.unpack_from("<QQ", file, at - length)
                chunks.append((start + frame, start + length - frame))


def _from_heap(file: mmap.mmap, length: int, heap: int, wanted: int) -> bytes:
    if file[heap : heap + len(_HEAP_START)] == _HEAP_START:
        at = heap + _HEAP_HEADER_BYTES
        while at + _HEAP_OBJECT.size + length <= len(file):
            number, size = _HEAP_OBJECT.unpack_from(file, at)
            at += _HEAP_OBJECT.size
            if not number:  # the free space, which comes last
                break
            if (number, size) == (wanted, length):
                return file[at : at + size]
            at += size + -size % 8
    raise ValueError("a string is not where the file says")
