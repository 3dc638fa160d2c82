"""Patterns, files and FIFOs."""

import os

import cv2
import numpy as np

from daemon_pictures import FORMATS, assert_shows, difference, grey, photo, unpack
from daemon_rig import INVERT

BARS = ["ffffff", "00ffff", "ffff00", "00ff00", "ff00ff", "0000ff", "ff0000", "000000"]


def padded(picture, stride):
    rows = picture.reshape(len(picture), -1)
    return np.pad(rows, ((0, 0), (0, stride - rows.shape[1])), constant_values=0xEE).tobytes()


def test_bars_in_every_format(rig):
    source = {"pattern": "bars", "width": 320, "height": 180, "stride": 1000}
    loopbacks = {name: rig.route(name, {**source, "format": name}, "BGR3") for name in FORMATS}
    rig.start()

    colours = np.array([[list(bytes.fromhex(bar)) for bar in BARS]], np.uint8)
    bars = colours.repeat(120, axis=0).repeat(40, axis=1)
    for format, loopback in loopbacks.items():
        expected = np.dstack([grey(bars)] * 3) if format == "GREY" else bars
        first, *later = (unpack(*written) for written in loopback.read(4))
        assert difference(first[:120], expected) <= 2, format
        assert max(difference(first, frame) for frame in later) > 50, f"{format} stands still"


def test_bars_in_raw_formats(rig):
    source = {"pattern": "bars", "width": 320, "height": 180}
    names = ["RG10", "BA81", "RGBF16_PLANAR", "Y16"]
    loopbacks = {name: rig.route(name, {**source, "format": name}, "BGR3") for name in names}
    rig.start()

    colours = np.array([[list(bytes.fromhex(bar)) for bar in BARS]], np.uint8)
    for format, loopback in loopbacks.items():
        expected = np.dstack([grey(colours)] * 3) if format == "Y16" else colours
        assert difference(unpack(*loopback.read()[0])[60:61, 20::40], expected) <= 1, format


def test_one_green_ball_moves(rig):
    loopback = rig.route("demo", {"pattern": "balls"}, "BGR3")
    rig.start()

    centres = set()
    for written in loopback.read(3):
        hsv = cv2.cvtColor(unpack(*written), cv2.COLOR_BGR2HSV)
        green = cv2.inRange(hsv, (35, 20, 60), (85, 255, 255))
        green = cv2.morphologyEx(green, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        count, _, shapes, centre = cv2.connectedComponentsWithStats(green)
        assert count == 2
        width, height, area = shapes[1, 2:]
        assert width > 100 and abs(area / (width * height) - np.pi / 4) < 0.03
        centres.add(tuple(centre[1]))
    assert len(centres) == 3
    rig.said("capturing the pattern balls, BGR3 1280x720, 30 fps", "demo")


def test_a_picture_and_raw_frames_in_a_loop(rig):
    still = photo(width=451, height=300)
    cv2.imwrite(str(rig.folder / "still.png"), still)
    picture = rig.route("picture", {"file": "still.png"}, "BGR3", INVERT)

    clip = [photo(name) for name in ("astronaut", "coffee", "camera")]
    (rig.folder / "clip.raw").write_bytes(b"".join(padded(x, 500) for x in clip) + b"rest")
    layout = {"format": "BGR3", "width": 160, "height": 120, "stride": 500}
    raw = rig.route("raw", {"file": "clip.raw", "fps": 8, **layout}, "BGR3", INVERT)
    rig.start()

    assert_shows(picture, ~still)
    numbers = {(~frame).tobytes(): number for number, frame in enumerate(clip)}

    def plays_a_round_in_order():
        """Not every round: a loaded machine skips frames."""
        played = [numbers[written.data] for written in raw.read(4)]
        return played == [(played[0] + step) % 3 for step in range(4)]

    rig.wait(plays_a_round_in_order, "the frames in order")
    rig.said("the last 4 bytes of", "raw")


def test_files_that_hold_no_frame(rig):
    layout = {"format": "GREY", "width": 160, "height": 120}
    for name in "short.raw", "unknown.raw":
        (rig.folder / name).write_bytes(bytes(100))
    os.mkfifo(rig.folder / "fifo")
    rig.add("short", {"file": "short.raw", **layout})
    rig.add("unknown", {"file": "unknown.raw"})
    rig.add("fifo", {"file": "fifo"})
    rig.add("folder", {"file": "dev", **layout})
    late = rig.route("late", {"file": "late.png"}, "BGR3")
    rig.start()

    rig.said("has 100 bytes, but one frame of GREY 160x120 has 19200", "short")
    rig.said("raw frames need format, width and height", "unknown")
    rig.said("is a FIFO, which carries raw frames", "fifo")
    rig.said("neither a regular file nor a FIFO", "folder")
    rig.said("No such file or directory", "late")
    cv2.imwrite(str(rig.folder / "late.png"), photo())
    assert_shows(late, photo())


def test_fifo_writers_come_and_go(rig):
    fifo = rig.folder / "fifo"
    os.mkfifo(fifo)
    layout = {"format": "BGR3", "width": 320, "height": 240, "stride": 1000}
    loopback = rig.route("pipe", {"file": fifo, **layout}, "BGR3", INVERT)
    clip = [photo(name, 320, 240) for name in ("astronaut", "coffee", "camera")]
    first, second, third = (padded(frame, 1000) for frame in clip)
    loopback.record(3)
    rig.start()
    rig.said("capturing", "pipe")

    fifo.write_bytes(first + second + third[:12345])
    rig.said("dropped a short or damaged frame", "pipe")
    fifo.write_bytes(third)
    for written, frame in zip(loopback.recorded(), clip):
        assert difference(unpack(*written), ~frame) == 0
    rig.assert_idle()
    rig.stop()
    assert rig.counts("pipe") == dict(processed=3, written=3, skipped=0, damaged=1, missed=0)
