"""Photos, and raw frames made from them and read back by OpenCV."""

import functools
import importlib.util
import pathlib

import cv2
import numpy as np
import pytest

from nodes import Mode

FORMATS = ["GREY", "BGR3", "RGB3", "YUYV", "UYVY", "NV12", "YU12"]
BACKDROP = 40


@functools.lru_cache(maxsize=16)
def photo(name="astronaut", width=160, height=120):
    """A BGR picture from scikit-image's data folder."""
    package = importlib.util.find_spec("skimage")
    path = package and pathlib.Path(package.origin).parent / "data" / f"{name}.png"
    if not path or not path.exists():
        pytest.skip(f"the photo {name}.png comes with scikit-image, which is not installed")
    return cv2.resize(cv2.imread(str(path)), (width, height), interpolation=cv2.INTER_AREA)


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)


def pack(picture, format):
    """A BGR picture as one raw frame with tight rows."""
    if format in ("GREY", "BGR3", "RGB3"):
        layouts = {"GREY": grey(picture), "BGR3": picture, "RGB3": picture[..., ::-1]}
        return layouts[format].tobytes()

    height, width = picture.shape[:2]
    planar = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
    luma = planar[:height]
    chroma = np.dstack(planar[height:].reshape(2, height // 2, width // 2)).reshape(-1, width)
    layouts = {
        "YU12": planar,
        "NV12": np.vstack([luma, chroma]),
        "YUYV": np.dstack([luma, chroma.repeat(2, axis=0)]),
        "UYVY": np.dstack([chroma.repeat(2, axis=0), luma]),
    }
    return layouts[format].tobytes()


def unpack(format, width, height, data):
    """A raw frame with tight rows as a BGR picture."""
    shape, conversion = {
        "GREY": ((height, width), cv2.COLOR_GRAY2BGR),
        "BGR3": ((height, width, 3), None),
        "RGB3": ((height, width, 3), cv2.COLOR_RGB2BGR),
        "YUYV": ((height, width, 2), cv2.COLOR_YUV2BGR_YUYV),
        "UYVY": ((height, width, 2), cv2.COLOR_YUV2BGR_UYVY),
        "NV12": ((height * 3 // 2, width), cv2.COLOR_YUV2BGR_NV12),
        "YU12": ((height * 3 // 2, width), cv2.COLOR_YUV2BGR_I420),
    }[format]
    samples = np.frombuffer(data, np.uint8).reshape(shape)
    return samples if conversion is None else cv2.cvtColor(samples, conversion)


def mode(format, *pictures, **layout):
    """A camera mode that plays BGR pictures."""
    height, width = pictures[0].shape[:2]
    return Mode(format, width, height, [pack(picture, format) for picture in pictures], **layout)


def numbered(count, width=64, height=48):
    """A GREY mode whose frame N is filled with N."""
    return Mode("GREY", width, height, [bytes([n]) * (width * height) for n in range(count)])


def number_of(written):
    (number,) = set(written.data)
    return number


def is_filler(picture):
    """Whether a picture is the daemon's grey backdrop, with or without words."""
    return np.mean(np.abs(picture.astype(np.int16) - BACKDROP) <= 2) > 0.8


def letterboxed(picture, width, height):
    """A picture scaled to fit, between black bars."""
    scale = min(width / picture.shape[1], height / picture.shape[0])
    size = round(picture.shape[1] * scale), round(picture.shape[0] * scale)
    inner = cv2.resize(
        picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    )
    top, left = (height - inner.shape[0]) // 2, (width - inner.shape[1]) // 2
    canvas = np.zeros((height, width, 3), np.uint8)
    canvas[top:, left:][: inner.shape[0], : inner.shape[1]] = inner
    return canvas


def difference(a, b):
    """The largest difference between two pictures, or two runs of bytes."""
    a, b = (np.frombuffer(x, np.uint8) if isinstance(x, bytes) else x for x in (a, b))
    assert a.shape == b.shape
    return int(np.abs(a.astype(np.int16) - b).max())


def assert_shows(loopback, picture, tolerance=0):
    assert difference(unpack(*loopback.read()[0]), picture) <= tolerance, loopback.path.name
