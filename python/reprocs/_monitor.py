"""The streaming interface."""

import os
import threading
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np

from . import _native
from ._events import Events, Summary, events_from, summary_from
from ._options import Options, checked, new_monitor, wanted
from ._result import Result
from ._tables import Table, as_array, in_order_of, labels_of

EVERY_TABLE = wanted(*_native.table_names)
KEPT_STAMPS = 1000  # More rows than an event of the default tracker can come late.


class Monitor:
    """Watches a table as its rows arrive: fills its gaps, cleans it, scores it, and announces incidents and faults.

    The first rows fix the channels and the precision. With `hold_spikes`, events wait a few rows, until a spike is
    known not to be the start of a fault; without it, each comes with its own row.
    """

    def __init__(self, *, hold_spikes: bool = True, **options: Unpack[Options]) -> None:
        self._options = checked(options)
        self._hold_spikes = hold_spikes
        self._native: _native.Monitor | None = None
        self._dtype: np.dtype[Any] | None = None
        self._names: list[Hashable] | None = None
        self._stamps: Any = ()  # The labels of the latest rows.
        self._lock = threading.RLock()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a state that `reprocs track --state` wrote, or a Monitor that C++ saved."""
        monitor = cls()
        native, names = _native.Monitor.load(Path(path).read_bytes())
        monitor._native, monitor._dtype = native, np.dtype(np.float32 if native.facts().float32 else np.float64)
        monitor._names = [name.decode(errors="replace") for name in names] or None
        return monitor

    def push(self, rows: Table) -> Result:
        """Takes one row or many, and returns their results.

        Rows that come before the call in which the warm-up ends get a score of 0, and their channels' last readings
        in their gaps. Bad input raises ValueError and changes nothing.
        """
        native = self._native
        if native and type(rows) is np.ndarray and rows.dtype is self._dtype and rows.flags.aligned:
            batch = native.push(rows, EVERY_TABLE)
            self._stamps = ()
            return Result(batch, rows.ndim == 1, self._names, None, ())
        with self._lock:
            return self._convert_and_push(rows)

    def finish(self) -> Events:
        """For the end of a stream: ends the warm-up if it is not over, and returns the events that are still held."""
        if not self._native:
            return Events()
        return events_from(self._native.finish(), self._names, self._stamps, self.rows)

    def freeze(self, frozen: bool = True) -> Self:
        """While frozen it learns nothing, so an incident lasts for as long as the rows stay wrong."""
        if frozen and not self._started().facts().trained:
            raise ValueError("the monitor has no trained score yet; push it more normal rows before freezing it")
        self._started().freeze(frozen)
        return self

    def start_over(self) -> Self:
        """Begins a new recording with all that was learned: rows count from 0, and no incident or fault is open."""
        self._started().start_over()
        self._stamps = ()
        return self

    def summary(self) -> Summary:
        return summary_from(self._started().summary(), self._names)

    @property
    def rows(self) -> int:
        """The next row's number."""
        return self._native.facts().rows if self._native else 0

    @property
    def ready(self) -> bool:
        """Whether the warm-up is over."""
        return self._native.facts().ready if self._native else False

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())
        if self._dtype is not None:
            self._dtype = np.dtype(self._dtype.type)  # NumPy's one instance of it, which push() looks for.

    def __copy__(self) -> Self:
        """A copy shares nothing, since pushing to it must not move the original."""
        twin = type(self)()
        twin.__setstate__({**self.__getstate__(), "_native": self._native and self._native.copy()})
        return twin

    def _started(self) -> _native.Monitor:
        if not self._native:
            raise ValueError("the monitor has had no rows yet")
        return self._native

    def _convert_and_push(self, rows: Table) -> Result:
        values, labels, names = as_array(rows, self._dtype), labels_of(rows), self._names
        if values.ndim not in (1, 2):
            raise ValueError(f"the rows have shape {values.shape}, but must be one row, or rows by channels")
        stamps: Any = ()
        if labels:
            if values.ndim == 1 and labels.columns.dtype.kind == "M":
                raise ValueError("a Series is one row, but this one runs over time; give it as series.to_frame()")
            names = names or list(labels.columns)
            values, labels = in_order_of(names, values, labels)
            stamps = self._stamps.append(labels.index) if len(self._stamps) else labels.index
        native = self._native or new_monitor(values, self._options, hold_spikes=self._hold_spikes)
        try:
            batch = native.push(values, EVERY_TABLE)
        except KeyboardInterrupt:
            self._stamps = ()  # Some of the rows were taken.
            raise
        self._native, self._dtype, self._names = native, np.dtype(values.dtype.type), names
        self._stamps = stamps[-KEPT_STAMPS:]
        return Result(batch, values.ndim == 1, names, labels, stamps)
