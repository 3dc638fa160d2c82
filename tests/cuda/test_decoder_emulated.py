"""The JPEG decoder's kernels, on the emulated GPU. tests/gpu takes more and larger frames."""

import cv2
import pytest

import jpegs
from gpu.decoding import SAMPLINGS, Camera, assert_varied, decode, mutated_frames, refused


@pytest.fixture
def outcomes(emulator, build):
    """Of frames by name, or of a list of cameras."""

    def run(frames, **settings):
        if isinstance(frames, list):
            frames = {camera: camera.frame(build) for camera in frames}
        return decode(build, frames, emulator.settings(**settings))

    return run


@pytest.mark.parametrize("board", ["discrete", "nano"])
def test_mutated_frames_get_the_verdict_and_pixels_of_libjpeg_turbo(outcomes, build, board):
    assert_varied(outcomes(mutated_frames(build, len(board), 25, 150), board=board))


def test_what_cameras_send_stays_on_the_gpu(outcomes):
    cameras = [
        Camera("photo", 70, 38, sampling, 80, interval, tables)
        for sampling in SAMPLINGS
        for interval, tables in ((0, "none"), (1, "standard"), (4, "optimal"))
    ]
    cameras += [Camera("specks", 1, 1, "11"), Camera("specks", 33, 47, "11", 100)]
    # Each of these has several blocks of threads.
    cameras += [Camera("photo", 640, 360, interval=interval) for interval in (0, 1, 700)]
    cameras += [Camera("patches", 640, 480, "2211"), Camera("dark", 1280, 720)]
    # Here the blocks' leads are too short to fall into step.
    cameras += [Camera("specks", 480, 320, "2212", 100)]
    assert refused(outcomes(cameras)) == []


def test_a_flat_picture_too_long_to_read_in_order_stays_on_the_gpu(outcomes):
    assert refused(outcomes([Camera("flat", 1920, 1080), Camera("flat", 1920, 1080, "2211")])) == []


def test_codes_that_never_fall_into_step_are_given_up(outcomes):
    camera = Camera("flat", 1920, 1080, tables="optimal")
    assert outcomes([camera])[camera][:2] == ("sound", "refused")


@pytest.mark.parametrize("name", jpegs.FRAMES)
def test_quirks(outcomes, name):
    jpeg = jpegs.webcam_frame(name)
    found = outcomes({"none": jpeg, **jpegs.quirks(jpeg)})

    assert refused(found) == ["filler in the header"]
    assert [name for name in found if found[name].gpu == "filler"] == ["filler in the scan"]


def test_unusual_frames_are_left_to_libjpeg_turbo(outcomes, build):
    jpeg = Camera("specks", 64, 48).frame(build)
    quantisers = jpeg.index(jpegs.DQT) + 5
    frames = {
        "4:4:4": Camera("photo", 64, 48, "1111").frame(build),
        "odd": Camera("photo", 63, 48).frame(build),
        "three scans": jpegs.sampled(jpegs.scene(), (0x21, 0x11, 0x11)),
        "progressive": jpegs.encode(jpegs.scene(), cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
        "RGB": jpegs.SOI + jpegs.segment(b"\xff\xee", b"Adobe" + bytes(7)) + jpeg[20:],
        "out of range": jpeg[:quantisers] + b"\xff" * 64 + jpeg[quantisers + 64 :],
    }
    assert {each[:2] for each in outcomes(frames).values()} == {("sound", "refused")}
