"""Robust PCA, gap filling, anomaly detection and background subtraction, for streams.

Rows are time, as in scikit-learn, and NaN is a gap. Every number is computed by the C++ library.
"""

from ._decompose import AltProjResult, Decomposition, alt_proj, decompose
from ._estimators import AnomalyDetector, Imputer, RobustPCA
from ._events import Event, Events, Incident, Reading, Summary
from ._monitor import Monitor
from ._native import version as __version__
from ._plot import plot
from ._result import Result
from ._video import BackgroundSubtractor

__all__ = [
    "AltProjResult",
    "AnomalyDetector",
    "BackgroundSubtractor",
    "Decomposition",
    "Event",
    "Events",
    "Imputer",
    "Incident",
    "Monitor",
    "Reading",
    "Result",
    "RobustPCA",
    "Summary",
    "__version__",
    "alt_proj",
    "decompose",
    "plot",
]
