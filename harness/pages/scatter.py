"""Named points, laid out so that no name hides another, which `parts.html` draws as SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from hmas.harness.pages.plot import Axis

LONGEST_LABEL = 24

_LETTER_WIDTH, _LINE_HEIGHT, _CLEARANCE = 7, 15, 10


@dataclass(frozen=True)
class Spot:
    x: float
    y: float
    label: str
    """Of at most `LONGEST_LABEL` characters."""
    note: str
    """For a pointer that rests on it, and for a screen reader."""
    is_hollow: bool = False


@dataclass(frozen=True)
class _Box:
    left: float
    right: float
    middle: float

    def overlaps(self, other: "_Box") -> bool:
        return self.left < other.right and other.left < self.right and abs(self.middle - other.middle) < _LINE_HEIGHT


@dataclass(frozen=True)
class Placed:
    """In the drawing's units. The label's end that is nearest to the point is at `label_x`."""

    spot: Spot
    x: float
    y: float
    label_x: float
    label_y: float

    @property
    def box(self) -> _Box:
        width = math.copysign(_LETTER_WIDTH * len(self.spot.label), self.label_x - self.x)
        left, right = sorted((self.label_x, self.label_x + width))
        return _Box(left, right, self.label_y)


@dataclass(frozen=True)
class Scatter:
    x: Axis
    y: Axis
    spots: Sequence[Spot]

    frame: ClassVar = (56, 392, 14, 244)
    """Left, right, top and bottom."""

    def placed(self) -> list[Placed]:
        left, right, top, bottom = self.frame
        points = [(spot, self.x.place(spot.x, left, right), self.y.place(spot.y, bottom, top)) for spot in self.spots]
        taken = [_Box(x - 6, x + 6, y) for _, x, y in points]
        placed = []
        for point in sorted(points, key=lambda point: point[2]):
            placed.append(min(self._choices(*point), key=lambda each: sum(map(each.box.overlaps, taken))))
            taken.append(placed[-1].box)
        return placed

    def _choices(self, spot: Spot, x: float, y: float) -> Iterator[Placed]:
        """The nearest first."""
        left, right, top, bottom = self.frame
        for lines in sorted(range(-16, 17), key=abs):
            reach = _CLEARANCE * (1.8 if lines else 1)
            for side in (reach, -reach):
                choice = Placed(spot, x, y, round(x + side, 1), round(y + lines * (_LINE_HEIGHT + 1), 1))
                if left <= choice.box.left and choice.box.right <= right + 26 and top <= choice.label_y <= bottom:
                    yield choice


def axis_from_zero(title: str, greatest: float, word: Callable[[float], str]) -> Axis:
    """With at most four round steps."""
    if greatest <= 0:
        return Axis(title, {0: word(0), 1: ""})
    power = 10.0 ** math.floor(math.log10(greatest / 4))
    step = next(power * times for times in (1, 2, 5, 10, 20) if 4 * power * times >= greatest)
    return Axis(title, {step * count: word(step * count) for count in range(math.ceil(greatest / step - 1e-9) + 1)})
