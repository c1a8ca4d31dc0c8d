"""scikit-learn's interface. Each estimator takes its rows as consecutive in time."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    OneToOneFeatureMixin,
    OutlierMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _native
from ._options import Method, new_monitor, wanted
from ._tables import Array, Table, as_array, is_pandas, labels_of, with_nan

NO_TABLE = wanted()


class _Estimator(BaseEstimator):
    _monitor: _native.Monitor
    _columns: list[Any] | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_monitor")

    @contextmanager
    def _unchanged_on_error(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise

    def _rows(self, X: Table, *, reset: bool = False) -> Array:
        """In the model's precision. With `reset`, they fix it, and the columns."""
        if not reset:
            check_is_fitted(self)
        columns = list(X.columns) if is_pandas(X, "DataFrame") else None
        rows = validate_data(self, with_nan(X), reset=reset, dtype=[np.float64, np.float32], ensure_all_finite=False)
        if reset:
            self._columns = columns
            return as_array(rows)
        if columns and self._columns and columns != self._columns:  # scikit-learn compares only names that are text.
            raise ValueError("the columns must be those seen in fit, in the same order")
        return as_array(rows, np.float32 if self._monitor.facts().float32 else np.float64)


class RobustPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    """PCA that ignores outliers, bridges gaps, finds its own rank, and follows a subspace that changes.

    The fitted attributes describe the subspace at the last row. `sensitivity`, `memory` and `patience` belong to
    the adaptive method, and those from `rank` on to the papers' methods. None leaves an option to the data.
    """

    components_: Array
    mean_: Array
    explained_variance_: Array
    n_components_: int

    def __init__(
        self,
        method: Method = "adaptive",
        *,
        max_rank: int | None = None,
        sensitivity: float | None = None,
        memory: int | None = None,
        patience: int | None = None,
        rank: int | None = None,
        train: int | None = None,
        window: int | None = None,
        steps: int | None = None,
        threshold: float | None = None,
        noise_bound: float | None = None,
    ) -> None:
        self.method = method
        self.max_rank = max_rank
        self.sensitivity = sensitivity
        self.memory = memory
        self.patience = patience
        self.rank = rank
        self.train = train
        self.window = window
        self.steps = steps
        self.threshold = threshold
        self.noise_bound = noise_bound

    def fit(self, X: Table, y: object = None) -> Self:
        with self._unchanged_on_error():
            rows = self._rows(X, reset=True)
            if self.method != "adaptive" and rows.shape[1] == 1:
                raise ValueError(f"the method {self.method!r} cannot work with n_features = 1")
            self._monitor = new_monitor(rows, self.get_params(), scores=False, fills=False)
            return self._learn(rows)

    def partial_fit(self, X: Table, y: object = None) -> Self:
        """Goes on with the rows that follow. However a table is cut, the result is that of one fit."""
        return self._learn(self._rows(X)) if self.__sklearn_is_fitted__() else self.fit(X)

    def transform(self, X: Table) -> Array:
        """Each row's coefficients, fitted to the entries that are neither outliers nor gaps."""
        rows = self._rows(X)
        return self._model.coefficients(rows).astype(rows.dtype, copy=False)

    def inverse_transform(self, X: Table) -> Array:
        check_is_fitted(self)
        rows: Array = as_array(X) @ self.components_ + self.mean_
        return rows

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def _learn(self, rows: Array) -> Self:
        self._monitor.push(rows, NO_TABLE)
        self._model = self._monitor
        if not self._monitor.facts().ready:  # A copy ends its warm-up, so that later rows can still join it.
            self._model = self._monitor.copy()
            self._model.finish()
        mean, self.components_, variances = (part.astype(rows.dtype) for part in self._model.components())
        self.mean_, self.explained_variance_, self.n_components_ = mean[0], variances[0], len(self.components_)
        return self


class Imputer(OneToOneFeatureMixin, TransformerMixin, _Estimator):
    """Fills gaps from the other channels, from both sides in time, and from the season. Readings stay as they are.

    `period` is the season's length in rows, or 0 for none; by default it comes from the data.
    """

    def __init__(self, *, period: int | None = None) -> None:
        self.period = period

    def fit(self, X: Table, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Table, y: object = None) -> Table:
        """What `reprocs track --offline --filled` gives."""
        with self._unchanged_on_error():
            rows = self._rows(X, reset=True)
            self._monitor = new_monitor(rows, self.get_params(), scores=False)
            return self._fill(self._monitor, rows, X)

    def transform(self, X: Table) -> Table:
        """Takes the rows to follow those fitted, and keeps nothing of them."""
        rows = self._rows(X)
        return self._fill(self._monitor.copy(), rows, X)

    @staticmethod
    def _fill(monitor: _native.Monitor, rows: Array, X: Table) -> Table:
        filled, labels = monitor.push_offline(rows, wanted("filled")).tables, labels_of(X)
        return labels.on_table(filled) if labels else filled


class AnomalyDetector(OutlierMixin, _Estimator):
    """Learns from normal rows, and then scores others as `reprocs track --state F --freeze` does.

    `contamination` sets the score beyond which `predict` calls a row anomalous. A number is the share of the fitted
    rows that pass it. "threshold" is the monitor's own for an incident, which `sensitivity` moves. "auto" is that
    threshold, moved as far as it takes for 0.1% to 1% of the fitted rows to pass it.
    """

    offset_: float

    def __init__(
        self, *, contamination: float | Literal["auto", "threshold"] = "auto", sensitivity: float | None = None
    ) -> None:
        self.contamination = contamination
        self.sensitivity = sensitivity

    def fit(self, X: Table, y: object = None) -> Self:
        share = self.contamination
        if share not in ("auto", "threshold") and (isinstance(share, str) or not 0 < share <= 0.5):
            raise ValueError(f"contamination is {share!r}, but must be 'auto', 'threshold' or in (0, 0.5]")
        with self._unchanged_on_error():
            rows = self._rows(X, reset=True)
            self._monitor = new_monitor(rows, {"sensitivity": self.sensitivity}, fills=False)
            self._monitor.push(rows, NO_TABLE)
            self._monitor.finish()
            self._monitor.freeze(True)
            self._monitor.start_over()
            scores, thresholds = self._judge(rows)
            if share == "threshold":
                limit = thresholds[0]
            elif share == "auto":
                limit = np.clip(thresholds[0], *np.quantile(scores, [0.99, 0.999]))
            else:
                limit = np.quantile(scores, 1 - share)
            self.offset_ = -float(limit)
        return self

    def score_samples(self, X: Table) -> Array:
        """The negated score: the lower, the more anomalous."""
        scores: Array = -self._judge(self._rows(X))[0]
        return scores

    def decision_function(self, X: Table) -> Array:
        """Negative for an anomalous row."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Table) -> Array:
        """-1 for an anomalous row, and 1 for a normal one."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _judge(self, rows: Array) -> Array:
        """The scores, and the thresholds."""
        return self._monitor.copy().push(rows, NO_TABLE).scores
