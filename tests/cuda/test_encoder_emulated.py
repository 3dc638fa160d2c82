"""The JPEG encoder's kernel, on the emulated GPU. tests/gpu takes more and larger pictures."""

import subprocess

import pytest

from gpu.encoding import Picture, assert_same_pixels, encode, random_pictures

EXTREMES = [
    Picture("GREY", 1, 1, "flat", 80),
    Picture("YU12", 2, 2, "noise", 100),
    Picture("YU12", 512, 16, "photo", 80),  # exactly one restart interval
    Picture("YU12", 322, 242, "photo", 80),  # more than 8, so that the markers wrap
    Picture("GREY", 200, 130, "specks", 100),  # the most bytes, which outgrow the room
    Picture("BGR3", 131, 77, "cosines", 100),
    Picture("GREY", 200, 130, "cosines", 50),
    Picture("YU12", 200, 130, "flat", 1),
]


@pytest.mark.parametrize("order", ["lazy", "eager"])
def test_libjpeg_turbo_sees_the_same_pixels(emulator, build, tmp_path, capfd, order):
    pictures = EXTREMES + list(random_pictures(len(order), 40, 120))
    files = encode(build, tmp_path, pictures, emulator.settings(order=order))
    assert_same_pixels(pictures, files, capfd)


def test_ffmpeg_sees_the_same_pixels(emulator, build, tmp_path):
    for pair in encode(build, tmp_path, EXTREMES[3:6], emulator.settings()):
        command = ["ffmpeg", "-v", "warning", "-err_detect", "aggressive+explode", "-i"]
        ours, theirs = (
            subprocess.run([*command, path, "-f", "rawvideo", "-"], capture_output=True, check=True)
            for path in pair
        )
        assert ours.stdout == theirs.stdout != b"" and ours.stderr == b""


def test_restart_markers_cost_a_photo_little(emulator, build, tmp_path):
    picture = Picture("YU12", 640, 480, "photo", 80)
    [(ours, theirs)] = encode(build, tmp_path, [picture], emulator.settings())
    assert ours.stat().st_size < 1.01 * theirs.stat().st_size
