"""Several series on one pair of axes."""

from datetime import UTC, datetime

from hmas.harness.dashboard import Lines
from hmas.harness.pages.curves import Curve, round_axis
from hmas.harness.pages.plot import Axis

_TICKS = 4


def overlay_of(lines: Lines) -> list[Curve]:
    series = [[(_seconds(at), value) for at, value in points] for _, points in lines.series]
    times, values = ([point[axis] for points in series for point in points] for axis in (0, 1))
    start, length = min(times), max(max(times) - min(times), _TICKS * 86400)
    ticks = (start + length * step / _TICKS for step in range(_TICKS + 1))
    x = Axis("", {tick: f"{datetime.fromtimestamp(tick, UTC):%Y-%m-%d}" for tick in ticks})
    y = round_axis("", min(values), max(values), lambda value: f"{value:,.6g}")
    return [Curve(x, y, points) for points in series]


def _seconds(at: str) -> float:
    return datetime.fromisoformat(at).replace(tzinfo=UTC).timestamp()
