"""What the converters of detectors share: moving boxes, suppressing them and listing the rest."""

from minicaffe.convert.onnx.graph import FLOAT, LOWEST, Operand, Site


def corners_of(site: Site, centres: Operand, sizes: Operand) -> tuple[str, str]:
    halves = site.op("Mul", sizes, 0.5)
    return site.op("Sub", centres, halves), site.op("Add", centres, halves)


def moved(site: Site, centres: Operand, sizes: Operand, offsets: Operand) -> tuple[str, str]:
    """Return the low and the high corners of the boxes that offsets make of others."""
    centres = site.op("Add", centres, site.op("Mul", site.slice(offsets, -1, 0, 2), sizes))
    sizes = site.op("Mul", site.op("Exp", site.slice(offsets, -1, 2)), sizes)
    return corners_of(site, centres, sizes)


def unsuppressed(
    site: Site, boxes: str, scores: str, ranks: int, most_overlap: float, score_floor: float
) -> str:
    """Return flat marks for the boxes that are left in each run of `ranks`."""
    count = ranks if most_overlap >= 0 else 1
    limits = [count], [min(max(most_overlap, 0.0), 1.0)], [max(score_floor, LOWEST)]
    taken = site.op("NonMaxSuppression", boxes, site.reshape(scores, -1, 1, ranks), *limits)
    flat = site.op("ReduceSum", site.op("Mul", taken, [ranks, 0, 1]), [1], keepdims=0)
    return marked(site, site.reshape(scores, -1), flat, axis=0)


def marked(site: Site, like: str, places: str, axis: int) -> str:
    ones = site.op("Cast", site.op("Equal", places, places), to=FLOAT)
    return site.op("ScatterElements", site.zeros_like(like), places, ones, axis=axis)


def kept_rows(site: Site, rows: str, kept: str) -> str:
    """Return the top, from each image's rows less their first column, and flat marks of 0 or 1."""
    width = site.top[0].shape[3]
    images = site.reshape(site.positions(rows, 0), -1, 1)
    rows = site.reshape(rows, 0, -1, width - 1)
    numbers = site.op(
        "Add", site.zeros_like(site.slice(rows, 2, 0, 1)), site.reshape(images, -1, 1, 1)
    )
    rows = site.reshape(site.op("Concat", numbers, rows, axis=2), -1, width)

    # A batch with no detection gets a row for each image.
    blank_rows = site.op("Pad", images, [0, 0, 0, width - 1], -1.0)
    nothing = site.op("Sub", 1.0, site.op("ReduceMax", kept, keepdims=0))
    blanks_kept = site.op("Add", site.reshape(site.zeros_like(images), -1), nothing)

    table = site.op("Concat", rows, blank_rows, axis=0)
    chosen = site.op("NonZero", site.op("Concat", kept, blanks_kept, axis=0))
    return site.reshape(site.op("Gather", table, chosen), 1, 1, -1, width)
