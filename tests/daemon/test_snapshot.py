"""The snapshot sink."""

import os

import cv2
import numpy as np

from daemon_pictures import assert_shows, difference, grey, is_filler, mode, numbered, photo
from daemon_rig import INVERT


def load(path):
    return cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), cv2.IMREAD_UNCHANGED)


def read(rig, path):
    rig.wait(lambda: path.exists() and not is_filler(load(path)), f"a frame in {path.name}")
    return load(path)


def test_every_kind_of_file(rig):
    def source():
        return {"device": rig.camera(mode("BGR3", photo(), stride=512)).path}

    for ending in "png", "ppm", "pgm", "jpg":
        rig.add(ending, source(), INVERT, snapshot={"file": f"out.{ending}"})
    rig.add("grey", source(), ({"op": "gray"},), snapshot={"file": "grey.png"})
    loopback = rig.loopback()
    rig.add("both", source(), loopback={"device": loopback.path}, snapshot={"file": "both.png"})
    rig.start()

    assert difference(read(rig, rig.folder / "out.png"), ~photo()) == 0
    assert difference(read(rig, rig.folder / "out.ppm"), ~photo()) == 0
    assert difference(read(rig, rig.folder / "out.pgm"), grey(~photo())) == 0
    assert cv2.PSNR(read(rig, rig.folder / "out.jpg"), ~photo()) > 28
    assert difference(read(rig, rig.folder / "grey.png"), grey(photo())) == 0
    assert_shows(loopback, read(rig, rig.folder / "both.png"), 1)
    rig.said(f"the picture goes to {rig.folder}/out.png every 1 s", "png")
    rig.stop()
    assert not list(rig.folder.glob("*.tmp"))


def test_the_file_is_replaced_whole_and_ends_on_the_newest_frame(rig):
    camera = rig.camera(numbered(10), frames_left=1, fps=200)
    often, seldom = rig.folder / "often.pgm", rig.folder / "seldom.pgm"
    rig.add(
        "often",
        {"device": camera.path, "timeout": "never"},
        snapshot={"file": often, "interval": 0.3},
    )
    other = rig.camera(numbered(10), frames_left=1, fps=200)
    rig.add(
        "seldom",
        {"device": other.path, "timeout": "never"},
        snapshot={"file": seldom, "interval": 3600},
    )
    rig.start()
    assert read(rig, often).max() == read(rig, seldom).max() == 0

    with open(often, "rb") as held:
        other.capture(5)
        camera.capture(5)
        rig.wait(lambda: read(rig, often).min() == 5, "the last frame")
        assert os.fstat(held.fileno()).st_nlink == 0
        assert held.read().endswith(bytes(64 * 48))
    rig.stop()
    assert rig.counts("seldom")["processed"] > 1
    assert read(rig, seldom).max() == 0


def test_no_signal_does_not_use_up_the_interval(rig):
    path = rig.folder / "out.png"
    camera = rig.camera(mode("BGR3", photo()), frames_left=0)
    rig.add("front", {"device": camera.path}, snapshot={"file": path, "interval": 3600})
    rig.start_stand_in()

    rig.wait(path.exists, path.name)
    assert is_filler(load(path))
    camera.state.frames_left = -1
    assert difference(read(rig, path), photo()) == 0


def test_a_missing_folder_is_reported_once_and_stops_nothing(rig):
    path = rig.folder / "later/out.png"
    loopback = rig.loopback()
    sinks = {"loopback": {"device": loopback.path}, "snapshot": {"file": path, "interval": 0}}
    rig.add("front", {"device": rig.camera(numbered(1)).path}, **sinks)
    rig.start()

    rig.said(f"no snapshot in {path}: cannot create a file in the folder of", "front")
    loopback.read(10)
    path.parent.mkdir()
    rig.said(f"now writing to {path}", "front")
    assert read(rig, path).shape[:2] == (48, 64)
    assert len(rig.lines("no snapshot")) == 1
