"""The JPEG encoder on a real GPU."""

import re

import pytest

from gpu.encoding import CONTENTS, Picture, assert_same_pixels, encode, random_pictures
from gpu.test_sanitizers import CLEAN, sanitizer

SIZES = {"GREY": (1920, 1080), "YU12": (3840, 2160), "BGR3": (1921, 1081)}


@pytest.mark.parametrize("seed", range(4))
def test_random_pictures(gpu, build, tmp_path, capfd, seed):
    pictures = list(random_pictures(seed, 250, 500))
    assert_same_pixels(pictures, encode(build, tmp_path, pictures), capfd)


@pytest.mark.parametrize("format", SIZES)
def test_large_pictures(gpu, build, tmp_path, capfd, format):
    pictures = [
        Picture(format, *SIZES[format], content, quality)
        for quality in (80, 100)
        for content in CONTENTS
    ]
    assert_same_pixels(pictures, encode(build, tmp_path, pictures), capfd)


@pytest.mark.parametrize("tool", CLEAN)
def test_the_sanitizer_finds_nothing(gpu, build, tmp_path, capfd, tool):
    pictures = list(random_pictures(4, 40, 300))
    files = encode(build, tmp_path, pictures, wrapper=sanitizer(tool)(tmp_path))

    assert re.search(CLEAN[tool], (tmp_path / "sanitizer.log").read_text())
    assert_same_pixels(pictures, files, capfd)
