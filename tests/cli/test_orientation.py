"""A picture file comes out upright, as OpenCV's imread gives it."""

import cv2
import numpy as np
import pytest

import exif
import jpegs

SCENE = jpegs.scene(37, 22)
JPEG, PNG = (cv2.imencode(ending, SCENE)[1].tobytes() for ending in (".jpg", ".png"))
GREY_JPEG = jpegs.encode(SCENE[..., 1].copy())
FILES = {
    "JPEG": lambda block: exif.in_jpeg(JPEG, block),
    "grey JPEG": lambda block: exif.in_jpeg(GREY_JPEG, block),
    "PNG": lambda block: exif.in_png(PNG, block),
    "PNG with it last": lambda block: exif.in_png(PNG, block, before=b"IEND"),
}


@pytest.fixture
def read(process, tmp_path):
    def read_picture(data):
        process("-", "out.pnm", input=data)
        return cv2.imread(str(tmp_path / "out.pnm"), cv2.IMREAD_UNCHANGED)

    return read_picture


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", FILES)
def test_every_orientation(read, tmp_path, kind, order):
    seen = set()
    for orientation in range(1, 9):
        data = FILES[kind](exif.block(orientation, order))
        (tmp_path / "in").write_bytes(data)
        expected, actual = cv2.imread(str(tmp_path / "in"), cv2.IMREAD_ANYCOLOR), read(data)
        if "PNG" in kind and orientation > 1 and np.array_equal(expected, SCENE):
            pytest.skip("this OpenCV ignores a PNG's orientation")
        assert actual.shape == expected.shape, orientation
        assert cv2.absdiff(actual, expected).max() <= 1, orientation
        seen.add(expected.tobytes())
    assert len(seen) == 8


def test_other_metadata_may_come_first(read):
    xmp = jpegs.segment(b"\xff\xe1", b"http://ns.adobe.com/xap/1.0/\0<x/>")
    data = JPEG[:2] + xmp + FILES["JPEG"](exif.block(6, "<"))[2:]
    assert np.array_equal(read(data), np.rot90(read(JPEG), -1))


SOUND = exif.block(6, ">")
MALFORMED = {
    "empty": b"",
    "no byte order": b"XX" + SOUND[2:],
    "cut in the header": SOUND[:7],
    "cut in the entry": SOUND[:31],
    "an offset beyond the end": SOUND[:4] + b"\xff\xff\xff\xfe" + SOUND[8:],
    "too many entries": SOUND[:8] + b"\xff\xff" + SOUND[10:22],
    "orientation 0": exif.block(0, "<"),
    "orientation 9": exif.block(9, ">"),
}


@pytest.mark.parametrize("block", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_block_changes_nothing(read, block):
    assert np.array_equal(read(exif.in_jpeg(JPEG, block)), read(JPEG))
    assert np.array_equal(read(exif.in_png(PNG, block)), SCENE)


def test_a_cameras_frames_are_not_turned(process):
    plain, tagged = (
        process("--format", "MJPG", "-", "-", input=data).stdout
        for data in (JPEG, exif.in_jpeg(JPEG, SOUND))
    )
    assert tagged == plain and len(plain) == SCENE.size
