"""Loads the fastest native modules that this processor can run. _native.pyi describes them."""

import os
from importlib import import_module
from importlib.util import find_spec

from ._processor import has_avx2

_wanted = has_avx2 and os.environ.get("REPROCS_VECTOR_UNITS") != "baseline"
vector_units = "avx2" if _wanted and find_spec("._tables_avx2", __package__) else "baseline"

_tables = import_module(f"._tables_{vector_units}", __package__)
Batch, Facts, Monitor = _tables.Batch, _tables.Facts, _tables.Monitor
alt_proj, table_names, version = _tables.alt_proj, _tables.table_names, _tables.version


def subtractor_type():
    try:
        return import_module(f"._video_{vector_units}", __package__).Subtractor
    except ModuleNotFoundError:
        raise ImportError(
            "BackgroundSubtractor is missing, because OpenCV's C++ headers were not found when reprocs was built; "
            "install them (Debian: libopencv-dev), then reinstall reprocs with pip's --no-cache-dir"
        ) from None
    except ImportError as error:
        raise ImportError(f"BackgroundSubtractor needs the OpenCV that reprocs was built with: {error}") from None


def load_monitor(state):
    return Monitor.load(state)[0]


# A pickle names this function, not a native module, so it opens on a processor with other vector units.
Monitor.__reduce__ = lambda self: (load_monitor, (self.save(),))
