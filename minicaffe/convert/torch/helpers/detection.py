"""Helpers of exported programs: boxes, which are rows of (x1, y1, x2, y2), and regions."""

import math
from collections.abc import Sequence

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional as F


def cells_of(features: Tensor) -> Tensor:
    """Return the (x, y) of each cell of a map, row by row."""
    rows, columns = (torch.arange(size, device=features.device) for size in features.shape[2:])
    return torch.cartesian_prod(rows, columns).flip(1)


def prior_boxes(
    features: Tensor,
    image_size: Sequence[int],
    boxes: Sequence[tuple[float, ...]],
    offsets: Sequence[tuple[float, float]],
    variances: Sequence[float],
    step: tuple[float, float] | None = None,
    clips: bool = False,
) -> Tensor:
    """Return SSD's default boxes and their variances. The options' pairs have x first.

    A box is a size in pixels, and perhaps a shift from its place in the cell.
    """
    image, cells = (features.new_tensor(pair).flip(0) for pair in (image_size, features.shape[2:]))
    centres = cells_of(features)[:, None, None] + features.new_tensor(offsets)
    centres = centres * (features.new_tensor(step) if step else image / cells)
    sizes, shifts = features.new_tensor([(*box, 0, 0)[:4] for box in boxes])[:, None].chunk(2, -1)
    edges = torch.cat([(centres + shifts + side * sizes) / image for side in (-0.5, 0.5)], -1)
    edges = edges.clamp(0, 1) if clips else edges
    return torch.stack([edges, edges.new_tensor(variances).expand_as(edges)]).reshape(1, 2, -1)


def moved_boxes(centres: Tensor, sizes: Tensor, offsets: Tensor) -> Tensor:
    """Apply offsets of (dx, dy, log width, log height)."""
    centres, halves = centres + offsets[..., :2] * sizes, offsets[..., 2:].exp() * sizes / 2
    return torch.cat([centres - halves, centres + halves], -1)


def best_first(scores: Tensor) -> Tensor:
    return scores.argsort(descending=True, stable=True)


def unsuppressed(boxes: Tensor, threshold: float, eta: float = 1) -> Tensor:
    """Take boxes in order, and return the places of those that overlap no taken one too much."""
    if eta == 1:
        ranks = -torch.arange(len(boxes)).to(boxes)
        return torchvision.ops.nms(boxes, ranks, boxes.new_tensor(threshold).item())
    taken, worst = [], boxes.new_zeros(len(boxes))
    for place, box in enumerate(boxes):
        if worst[place] <= threshold:
            taken.append(place)
            worst = worst.fmax(torchvision.ops.box_iou(box[None], boxes)[0])
            threshold *= eta if threshold > 0.5 else 1
    return torch.tensor(taken, dtype=torch.long, device=boxes.device)


def detection_rows(found: Sequence[Tensor]) -> Tensor:
    """Join the images' detections into 1 x 1 x K rows of (image, label, score, x1, y1, x2, y2).

    A batch with none gets a row for each image: its number, then -1s.
    """
    if not any(map(len, found)):
        found = [rows.new_full((1, 6), -1) for rows in found]
    return torch.cat([F.pad(rows, (1, 0), value=n) for n, rows in enumerate(found)])[None, None]


class DetectionOutput(nn.Module):
    def __init__(
        self,
        classes: int,
        background: int,
        code_type: str,
        nms_threshold: float,
        confidence_threshold: float = -math.inf,
        eta: float = 1,
        top_k: int | None = None,
        keep_top_k: int | None = None,
        uses_variances: bool = True,
        in_pixels: bool = False,
        clips: bool = False,
        least_objectness: float = 0,
    ) -> None:
        super().__init__()
        self.classes, self.background, self.code_type = classes, background, code_type
        self.nms_threshold, self.confidence_threshold = nms_threshold, confidence_threshold
        self.eta, self.top_k, self.keep_top_k = eta, top_k, keep_top_k
        self.uses_variances, self.clips = uses_variances, clips
        self.least_objectness = least_objectness
        self.far_edges = [0, 0, in_pixels, in_pixels]  # a box in pixels includes them

    @torch.no_grad()
    def forward(
        self,
        offsets: Tensor,
        scores: Tensor,
        priors: Tensor,
        objectness: Tensor | None = None,  # this and the next are RefineDet's
        first_offsets: Tensor | None = None,
        image_size: Sequence[int] | None = None,
    ) -> Tensor:
        priors = priors[0].reshape(priors.shape[1], -1, 1, 4)
        images, count, boxes = len(offsets), priors.shape[1], priors[0]
        for moves in (first_offsets, offsets):
            if moves is not None:
                moves = moves.reshape(images, count, -1, 4)
                boxes = self.decode(moves * priors[1] if self.uses_variances else moves, boxes)
        if self.clips:
            bounds = [size - 1 for size in reversed(image_size)] if image_size else [1, 1]
            boxes = boxes.clamp(min=0).minimum(boxes.new_tensor(bounds * 2))
        boxes, scores = boxes.expand(-1, -1, self.classes, 4), scores.reshape(images, count, -1)
        if objectness is not None:
            is_background = objectness.reshape(images, count, 2)[..., 1:] < self.least_objectness
            scores = scores.masked_fill(is_background, 0)
        return detection_rows([self.detect(*image) for image in zip(boxes, scores)])

    def decode(self, offsets: Tensor, priors: Tensor) -> Tensor:
        low, high = (priors + priors.new_tensor(self.far_edges)).chunk(2, -1)
        if self.code_type == "CENTER_SIZE":
            return moved_boxes((low + high) / 2, high - low, offsets)
        if self.code_type == "CORNER_SIZE":
            return priors + offsets * (high - low).tile(2)
        return priors + offsets

    def detect(self, boxes: Tensor, scores: Tensor) -> Tensor:
        found, far_edges = [boxes.new_zeros(0, 6)], boxes.new_tensor(self.far_edges)
        for label in range(self.classes):
            if label != self.background:
                own = torch.column_stack([scores[:, label], boxes[:, label]])
                own = own[own[:, 0] > self.confidence_threshold]
                own = own[best_first(own[:, 0])[: self.top_k]]
                own = own[unsuppressed(own[:, 1:] + far_edges, self.nms_threshold, self.eta)]
                found.append(F.pad(own, (1, 0), value=label))
        rows = torch.cat(found)
        return rows[best_first(rows[:, 1])[: self.keep_top_k].sort().values]


def yolo_candidates(
    grid: Tensor, anchors: Sequence[Sequence[float]], softmax: bool, gaussian: bool
) -> tuple[Tensor, Tensor]:
    """Return each image's boxes, cell by cell, and their scores for each class."""
    fields = grid.detach().flatten(2).transpose(1, 2).unflatten(2, (len(anchors), -1))
    offsets, chances, logits = fields.tensor_split([8, 9] if gaussian else [4, 5], -1)
    chances = chances.sigmoid()
    if gaussian:
        chances = chances * (1 - offsets[..., 1::2].sigmoid().mean(-1, keepdim=True))
        offsets = offsets[..., ::2]
    cells = grid.new_tensor(grid.shape[2:]).flip(0)
    centres = (cells_of(grid)[:, None] + offsets[..., :2].sigmoid()) / cells
    halves = grid.new_tensor(anchors) * offsets[..., 2:].exp() / cells / 2
    scores = chances * (logits.softmax(-1) if softmax else logits.sigmoid())
    boxes = torch.cat([centres - halves, centres + halves], -1)
    if softmax:  # a box is a candidate for its best class alone
        scores = scores.where(F.one_hot(logits.argmax(-1), logits.shape[-1]).bool(), -math.inf)
    return boxes.flatten(1, 2), scores.flatten(1, 2)


def yolo_detections(
    grids: Sequence[Tensor],
    anchors: Sequence[Sequence[Sequence[float]]],
    score_floor: float,
    most_overlap: float,
    softmax: bool,
    gaussian: bool = False,
) -> Tensor:
    """Labels count from 1. A box suppresses worse ones of any class."""
    scales = [yolo_candidates(*scale, softmax, gaussian) for scale in zip(grids, anchors)]
    found = []
    for boxes, scores in zip(*(torch.cat(part, 1) for part in zip(*scales))):
        places, labels = (scores > score_floor).nonzero().T
        rows = torch.column_stack([labels + 1, scores[places, labels], boxes[places]])
        rows = rows[best_first(rows[:, 1])]
        found.append(rows[unsuppressed(rows[:, 2:], most_overlap)])
    return detection_rows(found)


class Proposal(nn.Module):
    """Gives rows of (image, x1, y1, x2, y2), and their scores. An anchor is a width and a height.

    Faster R-CNN's Python layer drops boxes that are too small; the built-in one ranks them last.
    """

    def __init__(
        self,
        anchors: Sequence[Sequence[float]],
        feat_stride: int,
        base_size: int,
        min_size: int,
        pre_nms_topn: int,
        post_nms_topn: int,
        nms_thresh: float,
        as_python: bool = False,
    ) -> None:
        super().__init__()
        self.anchors, self.feat_stride, self.base_size = anchors, feat_stride, base_size
        self.pre_nms_topn, self.post_nms_topn = pre_nms_topn, post_nms_topn
        self.min_size, self.nms_thresh, self.as_python = min_size, nms_thresh, as_python

    @torch.no_grad()
    def forward(self, scores: Tensor, deltas: Tensor, info: Tensor) -> tuple[Tensor, Tensor]:
        images, count = len(scores), len(self.anchors)
        centres = cells_of(scores)[:, None] * self.feat_stride + self.base_size / 2
        deltas = deltas.permute(0, 2, 3, 1).reshape(images, -1, count, 4)
        boxes = moved_boxes(centres, deltas.new_tensor(self.anchors), deltas).flatten(1, 2)
        scores, info = scores[:, count:].permute(0, 2, 3, 1).flatten(1), info.reshape(images, -1)
        rows = torch.cat([self.propose(n, boxes[n], scores[n], info[n]) for n in range(images)])
        return rows[:, :5], rows[:, 5:] if self.as_python else rows[:, 5]

    def propose(self, image: int, boxes: Tensor, scores: Tensor, info: Tensor) -> Tensor:
        boxes = boxes.minimum(info[[1, 0, 1, 0]] - 1).clamp(min=0)
        scales = info[[2, 2] if self.as_python or len(info) == 3 else [3, 2]]
        is_large = (boxes[:, 2:] - boxes[:, :2] + 1 >= self.min_size * scales).all(1)
        rows = torch.column_stack([torch.full_like(scores, image), boxes, scores * is_large])
        rows = rows[is_large] if self.as_python else rows
        rows = rows[best_first(rows[:, 5])[: self.pre_nms_topn]]
        kept = unsuppressed(rows[:, 1:5] + rows.new_tensor([0, 0, 1, 1]), self.nms_thresh)
        return rows[kept[: self.post_nms_topn]]


def widened(regions: Tensor, ratio: float) -> Tensor:
    """Move each side of rows of (image, x1, y1, x2, y2) out by a share of the region's size."""
    image, first, last = regions.tensor_split([1, 3], 1)
    margins = (last - first + 1) * ratio
    return torch.cat([image, first - margins, last + margins], 1)


def psroi_pool(x: Tensor, regions: Tensor, side: int, scale: float) -> Tensor:
    """R-FCN's position-sensitive pooling. torchvision's places its bins otherwise."""
    regions = regions.detach().flatten(1).to(x.dtype)
    corners = regions[:, 1:].sign() * (regions[:, 1:].abs() + 0.5).floor()

    def shares(first: Tensor, last: Tensor, size: int) -> Tensor:
        """Return each cell's share in each bin along one axis, as regions x bins x cells."""
        start, end = first[:, None] * scale, (last[:, None] + 1) * scale
        cuts = start + (end - start).clamp(min=0.1) / side * torch.arange(side + 1).to(x)
        cells = torch.arange(size).to(x)
        inside = (cells >= cuts[:, :-1, None].floor()) & (cells < cuts[:, 1:, None].ceil())
        return inside.to(x.dtype) / inside.sum(2, keepdim=True).clamp(min=1)

    rows = shares(corners[:, 1], corners[:, 3], x.shape[2])
    columns = shares(corners[:, 0], corners[:, 2], x.shape[3])
    y = x.new_zeros(len(regions), x.shape[1] // side**2, side, side)
    for image in regions[:, 0].unique():
        own, planes = regions[:, 0] == image, x[int(image)].unflatten(0, (-1, side, side))
        y[own] = torch.einsum("cijhw,rih,rjw->rcij", planes, rows[own], columns[own])
    return y
