"""A moving photograph as a camera's YUYV or JPEG frames, and the checks that a picture shows it."""

import functools
import importlib.util
import io
import pathlib

import cv2  # type: ignore
import numpy as np
import numpy.typing as npt
from PIL import Image  # type: ignore

Picture = npt.NDArray[np.uint8]

PAN = 16  # pixels a frame
GLANCE = 32  # one row in so many tells the frames apart
GRAIN = 2  # a sensor's noise, in levels
CAMERA_QUALITY = 85  # about 350 kB a frame at 1080p


@functools.cache
def photograph() -> tuple[str, Picture]:
    """Its name, and its pixels. Without scikit-image, clouds with a photograph's spectrum."""
    package = importlib.util.find_spec("skimage")
    if package and package.origin:
        path = pathlib.Path(package.origin).with_name("data") / "coffee.png"
        if path.exists():
            return "scikit-image's coffee.png", cv2.imread(str(path))

    random = np.random.default_rng(0)
    octaves = (random.normal(size=(2 * n, 3 * n, 3)) / n**0.5 for n in (2, 5, 12, 30, 75, 200))
    clouds = sum(cv2.resize(each, (600, 400), interpolation=cv2.INTER_CUBIC) for each in octaves)
    return "clouds", np.clip(128 + 50 * clouds, 0, 255).astype(np.uint8)


@functools.cache
def shoot(width: int, height: int, count: int) -> tuple[Picture, ...]:
    """BT.601 at limited range."""
    scene = cv2.resize(photograph()[1], (width + count * PAN, height))
    luma, red, blue = cv2.split(cv2.cvtColor(scene, cv2.COLOR_BGR2YCrCb))
    packed = np.dstack([cv2.convertScaleAbs(luma, alpha=219 / 255, beta=16)] * 2)
    for first, chroma in enumerate((blue, red)):
        packed[:, first::2, 1] = cv2.convertScaleAbs(chroma[:, ::2], alpha=224 / 255, beta=15.6)

    frames = []
    grain = np.empty((height, 2 * width), np.int16)
    for left in range(0, count * PAN, PAN):
        cv2.randn(grain, 0, GRAIN)
        window = packed[:, left:][:, :width].reshape(height, -1)
        frames.append(cv2.add(window, grain, dtype=cv2.CV_8U).reshape(height, width, 2))
    return tuple(frames)


def as_bgr(frame: Picture) -> Picture:
    bgr: Picture = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_YUYV)
    return bgr


def as_jpeg(frame: Picture, sampling: str = "4:2:2", quality: int = CAMERA_QUALITY) -> bytes:
    """With the standard Huffman tables, and without restart markers."""
    picture = Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV))
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=quality, subsampling=sampling)
    return jpeg.getvalue()


def as_bgr_unstretched(frame: Picture) -> Picture:
    """What a program sees that takes the camera's range for the full one."""
    blue, red = (frame[:, first::2, 1].repeat(2, axis=1) for first in (0, 1))
    bgr: Picture = cv2.cvtColor(np.dstack([frame[..., 0], red, blue]), cv2.COLOR_YCrCb2BGR)
    return bgr


def as_grey(frame: Picture) -> Picture:
    return np.dstack([frame[..., 0], np.full_like(frame[..., 1], 128)])


def identify(picture: Picture, candidates: list[Picture]) -> tuple[int, float]:
    """The candidate that is most like the picture, and the PSNR between them."""
    if picture.shape != candidates[0].shape:
        return 0, 0
    scores = [cv2.PSNR(picture[::GLANCE], each[::GLANCE]) for each in candidates]
    index = scores.index(max(scores))
    return index, cv2.PSNR(picture, candidates[index])
