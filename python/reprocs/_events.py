"""What a Monitor announces, and its summary."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

    from ._native import EventFields, ReadingFields

Names = Sequence[Hashable] | None


@dataclass(frozen=True)
class Reading:
    """One channel's part in an event. `name` is its column's, or without names its number."""

    name: Hashable
    channel: int
    value: float
    expected: float
    sigmas: float
    share: float


@dataclass(frozen=True)
class Event:
    """`row` is where it became certain, counting all rows pushed, and `timestamp` is that row's label in pandas."""

    row: int
    timestamp: Any
    type: str
    began: int
    score: float
    count: int
    channels: tuple[Reading, ...]


class Events(list[Event]):
    def to_frame(self) -> "pandas.DataFrame":
        """One row per event, with the names of its channels, and the reading of the one most to blame."""
        import pandas

        columns = [field.name for field in fields(Event) + fields(Reading) if field.name != "channel"]
        records = [
            {
                **(asdict(event.channels[0]) if event.channels else {}),
                **vars(event),
                "channels": [reading.name for reading in event.channels],
            }
            for event in self
        ]
        return pandas.DataFrame(records, columns=columns)


@dataclass(frozen=True)
class Incident:
    """`ended` is the first row after it, or None while it is open."""

    began: int
    ended: int | None
    peak_row: int
    peak: float
    channels: tuple[Reading, ...]


@dataclass(frozen=True)
class Summary:
    rows: int
    gaps: int
    rank: int
    explained: float
    changes: list[int]
    incidents: list[Incident]


def readings_from(records: Iterable["ReadingFields"], names: Names) -> tuple[Reading, ...]:
    return tuple(Reading(names[record[0]] if names else record[0], *record) for record in records)


def events_from(records: Iterable["EventFields"], names: Names, stamps: Sequence[Any], end: int) -> Events:
    """`stamps` are the labels of the last rows before `end`."""
    return Events(
        Event(
            row=row,
            timestamp=stamps[row - end] if 0 < end - row <= len(stamps) else None,
            type=kind,
            began=began,
            score=score,
            count=count,
            channels=readings_from(channels, names),
        )
        for kind, row, began, count, score, channels in records
    )


def summary_from(record: dict[str, Any], names: Names) -> Summary:
    incidents = [
        Incident(began, ended, peak_row, peak, readings_from(channels, names))
        for began, ended, peak_row, peak, channels in record.pop("incidents")
    ]
    return Summary(**record, incidents=incidents)
