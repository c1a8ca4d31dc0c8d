"""Background subtraction with cv2's names."""

from typing import Any

import numpy as np

from . import _native
from ._tables import Array


class BackgroundSubtractor:
    """Takes the place of `cv2.createBackgroundSubtractorMOG2()`. None leaves an option at the library's default."""

    def __init__(
        self,
        *,
        sensitivity: float | None = None,
        hold: int | None = None,
        rank: int | None = None,
        max_cells: int | None = None,
        stabilize: bool | None = None,
        drop_shadows: bool | None = None,
        mark_shadows: bool | None = None,
        white: float | None = None,
    ) -> None:
        self._native = _native.subtractor_type()(locals())

    def apply(
        self, image: Array, fgmask: Array | None = None, learningRate: float = -1, *, known: Array | None = None
    ) -> Array:
        """Returns the mask: 255 for an object, 127 for a marked shadow, else 0. It also goes to a fitting `fgmask`.

        A negative `learningRate` is automatic, 0 learns nothing, and 1 starts afresh. Pixels where `known` is not 0
        are marked, and kept from the model.
        """
        mask = self._native.apply(_as_image(image), None if known is None else _as_image(known), learningRate)
        if not isinstance(fgmask, np.ndarray) or (fgmask.shape, fgmask.dtype) != (mask.shape, mask.dtype):
            return mask
        fgmask[...] = mask
        return fgmask

    def getBackgroundImage(self) -> Array | None:
        """In the frames' size and type; None before the first frame."""
        return self._native.background()

    def set_ignore_mask(self, mask: Array | None) -> None:
        """Pixels where `mask` is not 0 are never foreground, and do not sway the model."""
        self._native.set_ignore_mask(None if mask is None else _as_image(mask))

    def clear(self) -> None:
        """Forgets the scene."""
        self._native.clear()

    def __getstate__(self) -> bytes:
        return self._native.save()

    def __setstate__(self, state: bytes) -> None:
        self._native = _native.subtractor_type().load(state)


def _as_image(image: Any) -> Array:
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif":
        raise ValueError(f"an image must be an array of numbers, not {type(image).__name__} of {pixels.dtype}")
    dtype = np.uint8 if pixels.dtype == bool else pixels.dtype if pixels.dtype in (np.uint8, np.uint16) else np.float32
    return np.require(pixels, dtype, ["C", "A"])
