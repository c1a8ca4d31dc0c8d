import inspect
import pickle

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import reprocs


def scene(frames, with_object):
    random = np.random.default_rng(3)
    plate = cv2.GaussianBlur(random.integers(40, 200, (120, 160, 3), np.uint8), (5, 5), 0)
    for number in range(frames):
        frame = cv2.add(plate, random.integers(0, 3, plate.shape, np.uint8))
        if with_object:
            cv2.rectangle(frame, (20 + 3 * number, 40), (49 + 3 * number, 79), (250, 20, 20), cv2.FILLED)
        yield frame


@pytest.fixture
def subtractor():
    learned = reprocs.BackgroundSubtractor()
    for frame in scene(40, with_object=False):
        learned.apply(frame)
    return learned


def test_it_finds_an_object_beside_pips_opencv(subtractor):
    twin = pickle.loads(pickle.dumps(subtractor))
    for frame in scene(10, with_object=True):
        mask = subtractor.apply(frame, learningRate=-1)
        assert_array_equal(twin.apply(np.asfortranarray(frame), np.empty_like(mask)), mask)
    assert (mask.shape, mask.dtype) == ((120, 160), np.uint8)
    assert_array_equal(np.unique(mask), [0, 255])
    assert cv2.boundingRect(mask) == pytest.approx((47, 40, 30, 40), abs=3)
    assert cv2.absdiff(subtractor.getBackgroundImage(), next(scene(1, with_object=False))).mean() < 3


def test_options_reach_the_library():
    for name in inspect.signature(reprocs.BackgroundSubtractor).parameters:
        with pytest.raises(ValueError, match=f"{name} cannot be 'x'"):
            reprocs.BackgroundSubtractor(**{name: "x"})


def test_a_bad_frame_changes_nothing(subtractor):
    before = pickle.dumps(subtractor)
    for frame in (None, np.zeros(5), np.zeros((0, 0), np.uint8), np.zeros((120, 160, 7), np.uint8)):
        with pytest.raises(ValueError, match=r"image|frame"):
            subtractor.apply(frame)
    assert pickle.dumps(subtractor) == before


def test_without_its_native_module_it_says_what_is_missing(monkeypatch):
    monkeypatch.setattr(reprocs._native, "vector_units", "absent")
    with pytest.raises(ImportError, match="libopencv-dev"):
        reprocs.BackgroundSubtractor()
