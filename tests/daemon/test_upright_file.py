"""A picture file as a source follows its EXIF orientation."""

import cv2

import exif
import jpegs
from daemon_pictures import difference, unpack


def test_a_photo_taken_sideways_is_upright(rig, tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(exif.in_jpeg(jpegs.encode(jpegs.scene(64, 48)), exif.block(6, ">")))
    loopback = rig.route("front", {"file": str(path)}, "BGR3")
    rig.start()

    shown = unpack(*loopback.read(2)[-1])
    assert shown.shape == (64, 48, 3) and difference(shown, cv2.imread(str(path))) <= 1
