"""The pictures that cases run on, by name: a key of GENERATORS, or the path of a photo."""

import importlib.util
import os
import pathlib

import cv2
import numpy as np

from oracle import formats

SCIKIT_PHOTOS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "text.png")
# The side of a square with one pixel for each of the 2^24 values of three bytes.
EXHAUSTIVE_SIDE = 4096


def scikit_photos():
    package = importlib.util.find_spec("skimage")
    if package is None:
        return []
    paths = (pathlib.Path(package.origin).parent / "data" / name for name in SCIKIT_PHOTOS)
    return [path for path in paths if path.exists()]


def sample_photos():
    folder = os.environ.get("CAMCHAIN_SAMPLES")
    return sorted(pathlib.Path(folder).resolve().glob("*.png")) if folder else []


def raw_noise(format, shape, rng):
    """Mostly within the format's range. The rest is any bits at all, or an odd kind of float."""
    layout = formats.LAYOUTS[format]
    wild = rng.integers(0, 256, shape, np.uint8).view(layout.dtype)
    if format in formats.FLOAT_FORMATS:
        tame = rng.uniform(-0.05, 1.05, wild.shape)
        odd = rng.random(wild.shape) < 0.05
        tame[odd] = rng.choice([np.nan, -np.nan, np.inf, -np.inf, -0.0, 1e-7, 0.5, 1], odd.sum())
    else:
        tame = rng.integers(0, 1 << layout.bits, wild.shape)
    np.copyto(wild, tame.astype(layout.dtype), where=rng.random(wild.shape) < 0.95)
    return wild.view(np.uint8)


def noise(format, width, height, rng):
    """Every byte is random, so YUV leaves its legal range."""
    shapes = formats.plane_shapes(format, width, height)
    if format in formats.RAW_FORMATS:
        return [raw_noise(format, shape, rng) for shape in shapes]
    return [rng.integers(0, 256, shape, np.uint8) for shape in shapes]


def cloud_picture(width, height, rng):
    def layer(scale):
        coarse = rng.integers(0, 256, (height // scale + 2, width // scale + 2, 3), np.uint8)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)

    return cv2.addWeighted(layer(24), 1.25, layer(2), 0.25, -64)


def clouds(format, width, height, rng):
    """Smooth enough to survive thresholds and morphology, with grain on top."""
    return formats.from_bgr(format, cloud_picture(width, height, rng))


def shapes(format, width, height, rng):
    """Clouds under a dark and a bright ellipse, which outlast the widest stencil, and specks."""
    bgr = cloud_picture(width, height, rng)
    for x, y, colour in ((0.25, 0.4, (10, 30, 20)), (0.75, 0.6, (240, 220, 230))):
        centre, axes = (int(x * width), int(y * height)), (width // 5, height // 2)
        cv2.ellipse(bgr, centre, axes, 20, 0, 360, colour, cv2.FILLED)
    for row in (0, -1):
        bgr[row, rng.integers(0, width, 4)] = rng.integers(0, 256, (4, 3))
        bgr[rng.integers(0, height, 4), row] = rng.integers(0, 256, (4, 3))
    return formats.from_bgr(format, bgr)


def exhaustive(format, width, height, rng):
    """Every colour, or every Y with every U and V."""
    assert width == height == EXHAUSTIVE_SIDE
    planes = formats.blank(format, width, height)
    first, second, third = formats.components(format, planes)
    first[:] = np.arange(width) % 256
    pairs = np.arange(1 << 16).reshape(height, -1).repeat(second.shape[1] * 256 // width, axis=1)
    second[:], third[:] = pairs % 256, pairs // 256
    return planes


def near_threshold(format, width, height, rng):
    """Each channel is one below, at, or one above B = 60, G = 120, R = 180."""
    bgr = rng.integers(-1, 2, (height, width, 3)) + (60, 120, 180)
    return formats.from_bgr(format, bgr.astype(np.uint8))


def ramp(format, width, height, rng):
    """Counts through bytes or words in cells of 2x2, so each site of a mosaic sees each."""
    layout = formats.LAYOUTS[format]
    dtype = np.dtype(layout.dtype.replace("f", "u"))
    count = np.arange(height // 2)[:, None] * (width // 2) + np.arange(width // 2)
    plane = count.repeat(2, axis=0).repeat(2, axis=1).astype(dtype).view(np.uint8)
    return [plane.copy() for _ in layout.planes.split()]


GENERATORS = {
    make.__name__: make for make in (noise, clouds, shapes, exhaustive, near_threshold, ramp)
}


def frame(picture, format, width, height, rng):
    if picture in GENERATORS:
        return GENERATORS[picture](format, width, height, rng)
    photo = cv2.imread(picture, cv2.IMREAD_COLOR)
    assert photo is not None, f"OpenCV cannot read {picture}"
    return formats.from_bgr(format, cv2.resize(photo, (width, height)))


def still(name):
    """The picture of an `image` step. Its file is named WIDTH-HEIGHT-CHANNELS.png."""
    width, height, channels = map(int, name.split(".")[0].split("-"))
    coarse = np.random.default_rng(width).integers(0, 256, (9, 13, channels), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
