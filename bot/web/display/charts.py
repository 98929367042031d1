"""The geometry of a chart with a column for each day. templates/parts.html draws it as SVG."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

HEIGHT = 100  # a day is 1 wide; the page stretches both


@dataclass(frozen=True)
class Chart:
    days: Sequence[date]
    series: Mapping[str, Sequence[float | None]]  # by the key of its label; a value for each day, or None
    is_stacked: bool = True  # or else it has lines
    decimals: int = 0

    @property
    def top(self) -> float:
        """A round figure whose half is round too."""
        columns = ([value or 0 for value in column] for column in zip(*self.series.values(), strict=True))
        highest = max(*map(sum if self.is_stacked else max, columns), 2 / 10**self.decimals)
        unit = 10 ** math.floor(math.log10(highest))
        return float(next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= highest))

    @property
    def is_empty(self) -> bool:
        return not any(any(values) for values in self.series.values())

    def bars(self) -> Iterator[tuple[str, int, float, float, float]]:
        """Each one's series, day, upper edge, height and value."""
        scale = HEIGHT / self.top
        for day in range(len(self.days)):
            edge = float(HEIGHT)
            for key, values in self.series.items():
                if value := values[day]:
                    edge -= value * scale
                    yield key, day, round(edge, 2), round(value * scale, 2), value

    def line(self, key: str) -> str:
        """An SVG path that breaks at days without a value. A lone value is drawn as a dot."""
        scale, runs = HEIGHT / self.top, groupby(enumerate(self.series[key]), lambda point: point[1] is not None)
        points = (
            [f"{day + 0.5},{HEIGHT - (value or 0) * scale:.2f}" for day, value in run] for has, run in runs if has
        )
        return "".join(f"M{' '.join(run)}h0" for run in points)
