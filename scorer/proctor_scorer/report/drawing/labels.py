"""Finds room for the labels of a chart's points."""

from collections.abc import Iterator, Sequence
from math import dist
from string import ascii_uppercase
from typing import NamedTuple

# Of the style sheet's monospaced label. The drawing holds each label to this width, whatever font a browser has.
LETTER_WIDTH = 6.7
_HEIGHT = 13
_CLEARANCE = 10
_DISTANCES = (8, 22, 38, 56, 76)
_DIRECTIONS = ((1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1), (0, -1), (0, 1))


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        apart = self.right <= other.left or other.right <= self.left
        return not (apart or self.bottom <= other.top or other.bottom <= self.top)

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class Label(NamedTuple):
    text: str
    box: Box
    pointer: tuple[float, float]  # where the line from its point ends


def place(points: Sequence[tuple[float, float, str]], area: Box) -> list[Label | None]:
    """A label covers no other, and keeps clear of other points, whose name it might be taken for.

    Earlier points choose first. One with no room for its text gets a letter, and with no room for that, None.
    """
    taken: list[Box] = []
    labels: list[Label | None] = []
    letters = list(ascii_uppercase)
    for own, (x, y, text) in enumerate(points):
        others = [point[:2] for index, point in enumerate(points) if index != own]
        keep_clear = [*(_around(*other, _CLEARANCE) for other in others), *taken]
        never_cross = [*(_around(*other, 2) for other in others if dist(other, (x, y)) > _CLEARANCE), *taken]
        free = (
            label
            for choice in (text, *letters[:1])
            for label in _places(x, y, choice)
            if area.holds(label.box)
            and not any(map(label.box.meets, keep_clear))
            and not any(box.meets(spot) for spot in _along((x, y), label.pointer) for box in never_cross)
        )
        labels.append(found := next(free, None))
        if found:
            spaced = found.box._replace(left=found.box.left - _CLEARANCE, right=found.box.right + _CLEARANCE)
            taken += [spaced, *_along((x, y), found.pointer)]
            letters = letters[found.text != text :]
    return labels


def _around(x: float, y: float, radius: float) -> Box:
    return Box(x - radius, y - radius, x + radius, y + radius)


def _along(start: tuple[float, float], end: tuple[float, float]) -> list[Box]:
    """Spots on a pointer, from where it leaves its point's surroundings."""
    length = dist(start, end)
    shares = (step / length for step in range(_CLEARANCE, int(length), _CLEARANCE))
    return [_around(start[0] + (end[0] - start[0]) * s, start[1] + (end[1] - start[1]) * s, 2) for s in shares]


def _places(x: float, y: float, text: str) -> Iterator[Label]:
    width = len(text) * LETTER_WIDTH
    for distance in _DISTANCES:
        for across, down in _DIRECTIONS:
            end = round(x + across * distance, 1), round(y + down * distance, 1)
            left, top = round(end[0] + (across - 1) * width / 2, 1), round(end[1] + (down - 1) * _HEIGHT / 2, 1)
            yield Label(text, Box(left, top, round(left + width, 1), top + _HEIGHT), end)
