"""What Monitor.push returns."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from . import _native
from ._events import Events, Names, events_from
from ._tables import Labels, Table


class Result:
    """The results of the rows of one call, in the rows' shape and with their labels.

    Each is made when it is read, so that a call on one row stays quick.
    """

    __slots__ = ("_batch", "_labels", "_names", "_single", "_stamps")

    def __init__(
        self, batch: _native.Batch, single: bool, names: Names, labels: Labels | None, stamps: Sequence[Any]
    ) -> None:
        self._batch, self._single, self._names, self._labels, self._stamps = batch, single, names, labels, stamps

    @property
    def filled(self) -> Table:
        """The rows with only their gaps replaced."""
        return self._table("filled")

    @property
    def cleaned(self) -> Table:
        """The same, with their outliers replaced too."""
        return self._table("cleaned")

    @property
    def uncertainty(self) -> Table:
        """Each fill's standard error: 0 at readings, and NaN during the warm-up."""
        return self._table("uncertainty")

    @property
    def low_rank(self) -> Table:
        """The tracker's fit."""
        return self._table("low_rank")

    @property
    def sparse(self) -> Table:
        """The outliers, and 0 elsewhere."""
        return self._table("sparse")

    @property
    def scores(self) -> Table:
        """How anomalous each row is; a float for a single row."""
        return self._column(0, "score")

    @property
    def thresholds(self) -> Table:
        """The score above which an incident begins, at each row."""
        return self._column(1, "threshold")

    @property
    def events(self) -> Events:
        """Those that are now due. They may concern a few rows of the call before."""
        end = self._batch.first_row + self._batch.scores.shape[1]
        return events_from(self._batch.events, self._names, self._stamps, end)

    def __repr__(self) -> str:
        first, rows = self._batch.first_row, self._batch.scores.shape[1]
        return f"<Result of {rows} rows from row {first}, with {len(self._batch.events)} events>"

    def __reduce__(self) -> tuple[Any, ...]:
        parts = {name: getattr(self._batch, name) for name in ("first_row", "events", "scores", "tables")}
        return Result, (SimpleNamespace(**parts), self._single, self._names, self._labels, self._stamps)

    def _table(self, name: str) -> Table:
        tables, position = self._batch.tables, _native.table_names.index(name)
        rows = len(tables) // len(_native.table_names)
        values = tables[position] if self._single else tables[position * rows : (position + 1) * rows]
        return self._labels.on_table(values) if self._labels else values

    def _column(self, position: int, name: str) -> Table:
        values = self._batch.scores[position]
        if self._single:
            return float(values[0])
        return self._labels.on_column(values, name) if self._labels else values
