"""The JPEG decoder on a real GPU."""

import random
import re

import pytest

from gpu.decoding import CONTENTS, Camera, assert_varied, decode, mutate, mutated_frames, refused
from gpu.test_sanitizers import CLEAN, sanitizer


def report_slowest(outcomes):
    name = max(list(outcomes)[1:], key=lambda name: float(outcomes[name].msec))
    print(f"the slowest of {len(outcomes)} frames took {outcomes[name].msec} ms: {name}")


@pytest.mark.parametrize("seed", range(4))
def test_mutated_frames(gpu, build, seed):
    outcomes = decode(build, mutated_frames(build, seed, 100, 640))
    assert_varied(outcomes)
    report_slowest(outcomes)


@pytest.mark.parametrize("sampling", ["2111", "2211", "11"])
def test_large_frames(gpu, build, sampling):
    usual = [Camera(content, 1920, 1080, sampling) for content in CONTENTS if content != "stripes"]
    usual += [Camera("photo", 3840, 2160, sampling, 85, interval) for interval in (0, 1, 240)]
    usual += [Camera("photo", 1920, 1080, sampling, 100, tables="optimal")]
    hard = [Camera(content, 1920, 1080, sampling, 100) for content in ("stripes", "noise")]
    hard += [Camera("flat", 3840, 2160, sampling, tables="optimal")]

    frames, rng = {camera: camera.frame(build) for camera in usual + hard}, random.Random(0)
    for camera in usual + hard:
        for i in range(4):
            kind, frame = mutate(frames[camera], rng)
            frames[camera, i, kind] = frame

    outcomes = decode(build, frames)
    assert set(refused(outcomes)) & set(usual) == set()
    report_slowest(outcomes)


@pytest.mark.parametrize("tool", CLEAN)
def test_the_sanitizer_finds_nothing(gpu, build, tmp_path, tool):
    frames = mutated_frames(build, 4, 30 if tool == "memcheck" else 6, 300)
    for camera in Camera("photo", 640, 360), Camera("specks", 480, 320, "2212", 100):
        frames[camera] = camera.frame(build)

    assert_varied(decode(build, frames, wrapper=sanitizer(tool)(tmp_path)))
    assert re.search(CLEAN[tool], (tmp_path / "sanitizer.log").read_text())
