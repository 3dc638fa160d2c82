"""The benchmark of the whole daemon, on small frames. Nothing here looks at a speed."""

import pathlib
import shutil
import subprocess
import sys

import cv2
import pytest

from tree import ROOT

pytest.importorskip("numpy", minversion="1.21")
sys.path += [str(ROOT / "tools/bench/daemon"), str(ROOT / "tests/fake-device")]

import costs  # noqa: E402
import clip  # noqa: E402
import peers  # noqa: E402
import rig  # noqa: E402

MOMENT = 0.1


@pytest.fixture
def small(build):
    return rig.Setup(pathlib.Path(build).resolve(), width=960, height=544)


@pytest.mark.parametrize("program", ["camchain", "ffmpeg", "gst-launch-1.0", "ustreamer"])
def test_each_program_does_its_job_on_the_fake_devices(small, program):
    if program != "camchain" and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if program == "gst-launch-1.0" and subprocess.call(["gst-inspect-1.0", "--exists", "v4l2src"]):
        pytest.skip("GStreamer has no v4l2src")

    for contest in (peers.MJPEG, peers.GREY):
        for way in [way for way in contest.ways if way.program == program][:1]:
            with rig.make_rig(small) as running:
                assert contest.job(running, way, MOMENT).milliseconds > 0


def test_a_peer_that_keeps_the_colour_fails(small):
    with rig.make_rig(small) as running, pytest.raises(rig.Failure, match="picture is wrong"):
        peers.feed_grey(running, peers.Way("ffmpeg", "null"), MOMENT)


@pytest.mark.parametrize(
    "quality, frames, problem", [(70, (0, 1), "quality 80"), (80, (1, 1), "stands still")]
)
def test_cheaper_jpegs_fail(small, quality, frames, problem):
    shown = [clip.as_bgr(frame) for frame in small.frames[:2]]
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    jpegs = [cv2.imencode(".jpg", shown[index], options)[1].tobytes() for index in frames]
    with pytest.raises(rig.Failure, match=problem):
        peers.check_jpegs(jpegs, shown)


def test_a_missing_peer_is_named(small, monkeypatch):
    monkeypatch.setenv("PATH", "")
    [figure] = peers.compare_mjpeg(small, MOMENT)
    assert figure.cells()[-1] == "skipped: no ustreamer"


def test_frames_are_timed_and_lost_ones_counted(small):
    with rig.make_rig(small) as running:
        costs.start_track(running)
        running.warm_up()
        running.cameras[0].state.short_frames = 5
        running.wait(lambda: running.cameras[0].state.short_frames == 0, "short frames")
        running.watch_frames(0)
        times = running.times()
        costs.check_track(running)

    assert costs.count_dropped(times) >= 5
    assert (times["captured"] < times["offered"]).all()
    assert (times["offered"] < times["written"]).all()
