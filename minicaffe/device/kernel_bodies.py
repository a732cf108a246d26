"""For PoCL, turns each kernel's body into a function that the kernel calls.

PoCL compiles a kernel three times over, and a function once. And it compiles a kernel for the
processor that it has named, whatever attributes the kernel has, where a function keeps its own. So
this is also how a processor that it takes for an older one, such as Zen 4, gets AVX-512.
"""

import re

_TARGET = 'target("avx512f,avx512vl,avx512dq,avx512bw"), min_vector_width(512)'
_KERNEL = re.compile(r"^kernel void (\w+)\(([^)]*)\) \{", re.MULTILINE)


def with_bodies_apart(source: str, avx512: bool) -> str:
    """The kernels must be one-dimensional, and ask for no place but `get_global_id(0)`."""
    return f"#define AVX512 {_TARGET}\n" * avx512 + _KERNEL.sub(_wrapped, source)


def _wrapped(kernel: re.Match[str]) -> str:
    name, parameters = kernel.groups()
    names = [re.findall(r"\w+", parameter)[-1] for parameter in parameters.split(",")]
    arguments = ", ".join(f"PASS_{word}" if word.isupper() else word for word in names)
    body = f"OUTLINE void {name}_body(int work_item, {parameters})"
    return (
        f"#undef get_global_id\n{body};\n"
        f"kernel void {name}({parameters}) {{ {name}_body(get_global_id(0), {arguments}); }}\n"
        # A function that asked for its own place would be inlined into the kernel.
        f"#define get_global_id(axis) work_item\n{body} {{"
    )
