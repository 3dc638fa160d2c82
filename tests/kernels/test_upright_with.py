"""The picture of --with follows its EXIF orientation."""

import cv2
import numpy as np

import exif
from kernels.examples import kernel, noise


def test_a_second_picture_taken_sideways_is_upright(bench):
    config = bench.config(
        '{ op = "kernel"; file = "k.cu"; with = "mono"; with_format = "GREY"; }',
        k=kernel("PtrStepSzb src, PtrStepSzb dst, PtrStepSzb with", "dst(y, x) = with(y, x);"),
    )
    stored, path = noise(24, 16), bench.folder / "second.png"
    path.write_bytes(exif.in_png(cv2.imencode(".png", stored)[1].tobytes(), exif.block(6, "<")))
    shown = bench.process(config, noise(16, 24), "GREY", "--with", path)
    assert np.array_equal(shown, np.rot90(stored, -1))
