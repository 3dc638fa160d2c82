"""Pictures for the GPU's JPEG encoder, and the program that encodes them both ways."""

import os
import subprocess
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data


def photo(rng, height, width):
    picture = cv2.resize(skimage.data.camera(), (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(picture + rng.normal(0, 3, picture.shape), 0, 255)


def basis_functions(rng, height, width):
    """Each block is one cosine: the longest runs of zeros, and as a square wave the largest AC."""
    u, v, gain = (
        rng.choice(values, (height // 8 + 1, width // 8 + 1)).repeat(8, 0).repeat(8, 1)
        for values in (range(8), range(8), (-1e6, -100, 20, 1e6))
    )
    y, x = np.indices(u.shape) % 8 * 2 + 1
    waves = gain * np.cos(x * u * np.pi / 16) * np.cos(y * v * np.pi / 16)
    return np.clip(128 + waves, 0, 255)[:height, :width]


CONTENTS = {
    "photo": photo,
    "cosines": basis_functions,
    "noise": lambda rng, *shape: rng.integers(0, 256, shape),
    "specks": lambda rng, *shape: rng.integers(0, 2, shape) * 255,
    "flat": lambda rng, *shape: np.full(shape, rng.integers(256)),
}


class Picture(NamedTuple):
    """GREY stays grey, YU12 is 4:2:0, and BGR3 of an odd size becomes 4:4:4."""

    format: str
    width: int
    height: int
    content: str
    quality: int

    def raw(self, rng):
        shapes = [(self.height, self.width)] * (3 if self.format == "BGR3" else 1)
        shapes += [(self.height // 2, self.width // 2)] * (2 if self.format == "YU12" else 0)
        planes = [CONTENTS[self.content](rng, *shape).astype(np.uint8) for shape in shapes]
        planes = [np.dstack(planes)] if self.format == "BGR3" else planes
        return b"".join(plane.tobytes() for plane in planes)


def random_pictures(seed, count, longest):
    rng = np.random.default_rng(seed)
    for _ in range(count):
        format = rng.choice(["GREY", "YU12", "BGR3"])
        size = rng.integers(1, longest // 2, 2) * (2 if format == "YU12" else rng.integers(1, 3))
        quality = rng.choice([1, 80, 100, rng.integers(1, 101)])
        yield Picture(format, *size, rng.choice(list(CONTENTS)), quality)


def encode(build, folder, pictures, variables={}, wrapper=()):
    """For each picture, the paths of the GPU's file and of libjpeg-turbo's."""
    rng = np.random.default_rng(0)
    jobs, files = "", []
    for number, picture in enumerate(pictures):
        raw = folder / str(number)
        raw.write_bytes(picture.raw(rng))
        jobs += f"{picture.format} {picture.width} {picture.height} {picture.quality} {raw}\n"
        files.append((raw.with_suffix(".gpu.jpg"), raw.with_suffix(".cpu.jpg")))

    result = subprocess.run(
        [*wrapper, build / "tests/gpu/encode"],
        input=jobs,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    return files


def assert_same_pixels(pictures, files, capfd):
    """libjpeg-turbo only warns of a damaged stream, and does so on standard error."""
    assert len(pictures) == len(files) > 0
    for picture, pair in zip(pictures, files):
        ours, theirs = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in pair)
        assert theirs.shape[:2] == (picture.height, picture.width)
        assert np.array_equal(ours, theirs), picture
        assert capfd.readouterr().err == "", picture
        assert b"\xff\xdd\x00\x04" in pair[0].read_bytes()[:700], "the GPU's has restart markers"
