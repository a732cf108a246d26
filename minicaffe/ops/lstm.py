"""One step of an LSTM's cell.

States are streams x units, `cont` is streams x 1, and the gates are streams x 4 x units: input,
forget, output and candidate, before their activation.
"""

from minicaffe.device import View
from minicaffe.ops.map import Map

_CELL = (
    "const vec i = 1.0f / (1.0f + vexp(-z0)), f = 1.0f / (1.0f + vexp(-z1));"
    "const vec o = 1.0f / (1.0f + vexp(-z2)), g = vtanh(z3);"
    "const vec carried = cont == 0.0f ? 0.0f : cont * f * before;"
    "const vec cell = carried + i * g, squashed = vtanh(cell);"
)
_STEP = Map(_CELL + "c = cell; h = o * squashed")
_GRADIENT = Map(
    _CELL + "const vec dcell = dc + dh * o * (1.0f - squashed * squashed);"
    "dz0 = dcell * g * i * (1.0f - i); dz1 = dcell * carried * (1.0f - f);"
    "dz2 = dh * squashed * o * (1.0f - o); dz3 = dcell * i * (1.0f - g * g);"
    "dbefore = dcell * cont * f"
)


def step(c: View, h: View, before: View, gates: View, cont: View) -> None:
    """Set the cell and hidden states from the cell state `before`."""
    _STEP(c=c, h=h, before=before, cont=cont, **_named("z", gates))


def step_gradient(
    dbefore: View, dgates: View, dc: View, dh: View, before: View, gates: View, cont: View
) -> None:
    """`dbefore` may be `dc`."""
    parts = {**_named("z", gates), **_named("dz", dgates)}
    _GRADIENT(dbefore=dbefore, dc=dc, dh=dh, before=before, cont=cont, **parts)


def _named(prefix: str, gates: View) -> dict[str, View]:
    gates = gates.split(1, 4, gates.shape[1] // 4)
    return {f"{prefix}{index}": gates[:, index] for index in range(4)}
