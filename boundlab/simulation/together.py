"""Several measurements in one pass over the splits, so that they share the learner's fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from boundlab.core.arrays import Array
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.workers import Measurement
from boundlab.storage.chunks import Columns


@dataclass(frozen=True)
class JointMeasurement:
    """One measurement made of several. A column is named by its measurement's place and its own name: "0/ties"."""

    experiment: Experiment
    measurements: Sequence[Measurement]

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        with self.experiment.sharing_fits():
            found = [measurement(train, seeds, planned) for measurement in self.measurements]
        return {f"{place}/{name}": values for place, columns in enumerate(found) for name, values in columns.items()}


def _columns_of(place: int, found: Mapping[str, Array]) -> dict[str, Array]:
    """One measurement's columns, under their own names."""
    prefix = f"{place}/"
    return {name.removeprefix(prefix): values for name, values in found.items() if name.startswith(prefix)}


class JointColumns(Columns):
    """Passes each measurement's columns to its own `Columns`, for the splits that are missing there."""

    def __init__(self, parts: Sequence[Columns]) -> None:
        super().__init__(parts[0].count)
        self.parts, self.gaps = parts, []
        for gap in sorted((gap for part in parts for gap in part.gaps), key=lambda gap: gap.start):
            if self.gaps and gap.start <= self.gaps[-1].stop:
                self.gaps[-1] = range(self.gaps[-1].start, max(gap.stop, self.gaps[-1].stop))
            else:
                self.gaps.append(gap)

    def put(self, start: int, stop: int, found: Mapping[str, Array]) -> None:
        for place, part in enumerate(self.parts):
            own = _columns_of(place, found)
            for gap in part.gaps:
                if (first := max(start, gap.start)) < (last := min(stop, gap.stop)):
                    part.put(first, last, {name: values[first - start : last - start] for name, values in own.items()})

    def save(self) -> None:
        for part in self.parts:
            part.save()
