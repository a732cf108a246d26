"""Seeded damage to files: to any bytes, to text, to JSON's values and to HDF5's objects."""

import io
import json
import re
import zipfile

import h5py
import numpy as np

LONG = 100_000
EXTREMES = [
    *(b"\xff" * size for size in (1, 2, 4, 8)),
    *(b"\0" * 8, b"\xff\xff\xff\x7f", b"\0\0\0\x40", b"\0\0\0\0\1"),
    *(b"\xff\xff\xff\xff\x07", b"\xff" * 9 + b"\1", b"\x0b" * 2000),  # varints, and nested groups
]
WORDS = [
    *(b"", b"-1", b"0", b"0.5", b"2147483648", b"16777215", b"1e999", b"nan", b"9" * 400),
    *(b"9" * 5000, b"\0", b"\xff", b"\r", b"\n", b'"', b"'", b"\\", b'"\\777"', b'"\\ud800"', b"#"),
    *("\u0663".encode(), "\u00b2".encode(), "\u2028".encode(), b"[]", b"{}", b"{", b"}", b"/"),
]
RUNS = [b"[", b"{", b"a{", b'{"a":', b" ", b",", b"1", b"1 ", b"a.b ", b"'", b'\\"', b"- ", b"\n"]
VALUES = [
    *(None, True, -1, 0, 0.5, 2**31, 2**64, 10**400, float("nan"), float("inf"), "", "x", "\ud800"),
    *([], [[]], [1], [1, 2, 3], ["a", "b"], [-1, -1], [10**400] * 2, [0.5, 0.5], {}, {"a": 1}),
]


def in_bytes(random, contents):
    """Cut, flip, splice, repeat, or write an extreme number."""
    result = bytearray(contents)
    for _ in range(random.randint(1, 3)):
        # HDF5 is mostly zeros, which nothing reads.
        used = np.flatnonzero(np.frombuffer(bytes(result), np.uint8))
        if not len(used):
            break
        at, other = (int(random.choice(used)) for _ in range(2))
        new = random.choice(
            [random.choice(EXTREMES), result[other : other + random.randint(1, 40)]]
        )
        match random.randrange(10):
            case 0:
                del result[at:]
            case 1:
                result[at : at + random.randrange(8)] = new * random.choice([0, 1, 100])
            case 2 | 3 | 4:
                result[at : at + len(new)] = new
            case _:
                result[at] ^= 1 << random.randrange(8)
    return bytes(result)


def in_text(random, contents):
    """Replace or repeat words and signs, and add very long or deeply nested runs."""
    tokens = re.findall(rb"(?s)\w+|.", contents)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(tokens))
        match random.randrange(8):
            case 0:
                tokens[at] += random.choice(RUNS) * random.choice([500, 3000, LONG])
            case 1 | 2:
                tokens[at] = random.choice(tokens)
            case _:
                tokens[at] = random.choice(WORDS)
    return b"".join(tokens)


def in_json(random, contents):
    """Give one value, at any depth, another type or an absurd size."""

    def changed(value):
        if not value or not isinstance(value, list | dict) or random.random() < 0.1:
            return random.choice(VALUES)
        key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = changed(value[key])
        return value

    lines = contents.splitlines()
    at = random.randrange(len(lines))
    lines[at] = json.dumps(changed(json.loads(lines[at]))).encode()
    return b"\n".join(lines)


def in_members(random, contents):
    """Damage an array's header inside a zip file, whose checksums stay right."""
    result = io.BytesIO()
    packing = random.choice([zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA, zipfile.ZIP_BZIP2])
    with zipfile.ZipFile(io.BytesIO(contents)) as old, zipfile.ZipFile(result, "w", packing) as new:
        chosen = random.choice(old.namelist())
        for name in old.namelist():
            member = in_header(random, old.read(name)) if name == chosen else old.read(name)
            new.writestr(zipfile.ZipInfo(name), member, packing)
    return in_bytes(random, result.getvalue()) if random.random() < 0.3 else result.getvalue()


def in_header(random, contents):
    """Damage the text at the start of an .npy file, whose stated length stays right."""
    end = contents.index(b"\n", 10)
    header = in_text(random, contents[10:end].rstrip())[:9000] + b"\n"
    return contents[:8] + len(header).to_bytes(2, "little") + header + contents[end + 1 :]


def in_objects(random, contents):
    """Keep an HDF5 file valid, but put something else in the place of one of its objects."""
    result = io.BytesIO(contents)
    with h5py.File(result, "r+") as file:
        names = []
        file.visit(names.append)
        del file[name := random.choice(names)]
        match random.randrange(8):
            case 0:
                file.create_group(name)
            case 1:
                file[name] = random.choice([file, h5py.SoftLink(f"/{name}"), h5py.SoftLink("/no")])
            case 2:
                shape, kind = random.choice(
                    [((2**20,) * 2, "f4"), ((2**31,) * 3, "f4"), ((9,), "S9")]
                )
                file.create_dataset(name, shape, kind, chunks=(1,) * len(shape))
            case 3:
                file[name] = [1.0]
                file[name].attrs["key"] = random.choice([1, [1, 2], np.bytes_("a/0"), "\n"])
            case 4:
                file[name] = h5py.Empty("f4")
            case _:
                odd = [np.inf, np.nan, 2**62, -1, 1j, "text", [], [1, 2], np.zeros(2, "i4,f4")]
                file[name] = random.choice([*odd, np.dtype("f4"), np.bytes_("[" * LONG)])
    return result.getvalue()


def in_strings(random, contents):
    """Damage an HDF5 file's heap of strings, a reference to one of them, or their type."""
    heap, result = contents.index(b"GCOL"), bytearray(contents)
    references = re.escape(heap.to_bytes(8, "little"))
    starts = [
        [heap + 16],
        [match.start() - 4 for match in re.finditer(references, contents)],
        [match.start() for match in re.finditer(b"\x19\1\1\0", contents)],
    ]
    at = random.choice(random.choice(starts)) + random.choice([0, 1, 3, random.randrange(64)])
    new = random.choice([bytes(16), b"\x0f", b"\x40", *EXTREMES[:8]])
    result[at : at + len(new)] = new
    return bytes(result)
