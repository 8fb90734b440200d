"""Recognised text and its reading order."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    """`box` is left, top, right and bottom, as fractions of the upright image."""

    text: str
    box: tuple[float, float, float, float]


def in_rows(lines: Iterable[Line]) -> list[list[Line]]:
    """Group lines into visual rows, top to bottom, each left to right."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=_middle):
        if rows and all(_side_by_side(line, other) for other in rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.box[0]) for row in rows]


def join_lines(lines: Iterable[Line]) -> str:
    return "\n".join(" ".join(line.text for line in row) for row in in_rows(lines))


def _middle(line: Line) -> float:
    return (line.box[1] + line.box[3]) / 2


def _side_by_side(one: Line, other: Line) -> bool:
    """Whether two lines share most of their height and little of their width."""

    def shared(axis: int) -> float:
        starts, ends = zip(one.box[axis::2], other.box[axis::2], strict=True)
        shorter = min(ends[0] - starts[0], ends[1] - starts[1])
        return (min(ends) - max(starts)) / shorter if shorter else 0

    return shared(1) > 0.5 and shared(0) < 0.8
