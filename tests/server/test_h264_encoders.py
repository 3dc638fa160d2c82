"""Which encoder is taken, what it is given, and what follows when it fails."""

import json
import os
import pathlib
import signal
import subprocess

import cv2
import numpy as np
import pytest

import nodes
from daemon_pictures import mode, photo
from server_rig import PATTERN
from server_video import TICKS, VideoViewer, helpers, need_video
from video.jetson import Jetson

HARDWARE = "nvv4l2h264enc"


@pytest.fixture
def site(site):
    need_video(site.build)
    return site


@pytest.fixture
def jetson(build, tmp_path):
    return Jetson(build, tmp_path)


def start(site, variables={}, source=PATTERN, **stream):
    site.add("front", source, stream=stream)
    site.start(**variables)
    site.await_state("streaming")


def probe(viewer, *options):
    data = b"".join(fragment.data for fragment in viewer.fragments)
    command = ["ffprobe", "-v", "warning", "-of", "json", *options, "-"]
    result = subprocess.run(command, input=data, capture_output=True, check=True)
    assert result.stderr == b""
    return json.loads(result.stdout)


@pytest.mark.parametrize("encoder", ["x264", "openh264", "jetson"])
def test_the_picture_and_its_tags_are_the_same_from_each(site, jetson, encoder):
    if encoder == "openh264" and subprocess.call(["gst-inspect-1.0", "--exists", "openh264enc"]):
        pytest.skip("GStreamer has no openh264enc")
    start(
        site, jetson.variables, {"device": site.camera(mode("BGR3", photo())).path}, encoder=encoder
    )
    viewer = VideoViewer(site)
    viewer.read(10)

    # Those of a frame come from the SPS, and not from the MP4 header.
    frame = probe(viewer, "-show_frames")["frames"][-1]
    tags = [frame[f"color_{name}"] for name in ("range", "space", "primaries", "transfer")]
    assert tags == ["tv", "smpte170m", "bt709", "iec61966-2-1"]
    [stream] = probe(viewer, "-show_streams")["streams"]
    assert (stream["profile"], stream["has_b_frames"]) == ("Constrained Baseline", 0)
    assert cv2.PSNR(viewer.pictures()[-1], photo()) > 28


@pytest.mark.parametrize(
    "size, stream, padded",
    [((161, 121), {}, (162, 122)), ((5, 3), {}, (16, 16)), ((160, 120), {"width": 90}, (90, 68))],
)
def test_a_picture_is_padded_to_what_encoders_take(site, size, stream, padded):
    white = np.full((*size[::-1], 3), 255, np.uint8)
    start(site, source={"device": site.camera(mode("BGR3", white)).path}, **stream)
    viewer = VideoViewer(site)

    assert viewer.next().size == padded
    expected = cv2.copyMakeBorder(white, 0, 16, 0, 16, cv2.BORDER_CONSTANT)[
        : padded[1], : padded[0]
    ]
    assert np.array_equal(viewer.pictures()[0] > 128, expected > 128)


def test_the_jetsons_is_taken_with_the_configured_bitrate(site, jetson):
    start(site, jetson.variables, bitrate=700)
    VideoViewer(site).read(3)

    assert site.said("encoding H.264").endswith(HARDWARE)
    settings = jetson.runs(HARDWARE)[-1]
    assert (settings["bitrate"], settings["insert-sps-pps"]) == ("700000", "true")

    site.entries[0]["stream"]["bitrate"] = 300
    viewer = VideoViewer(site)
    site.reload()
    viewer.until(lambda _: jetson.runs(HARDWARE)[-1]["bitrate"] == "300000")


@pytest.mark.parametrize("fault", ["absent", "fail"])
def test_hardware_that_fails_its_trial_is_passed_over(site, jetson, fault):
    jetson.switch(HARDWARE, fault)
    start(site, jetson.variables)
    VideoViewer(site).read(3)
    assert f"with x264enc; {HARDWARE} failed a trial" in site.said("encoding H.264")


def test_an_encoder_that_is_asked_for_and_missing_is_named_with_its_package(site):
    if subprocess.call(["gst-inspect-1.0", "--exists", HARDWARE]) == 0:
        pytest.skip("this is a Jetson")
    start(site, encoder="jetson")
    site.get("/cameras/front/stream.mp4").refused(503, "install nvidia-l4t-gstreamer")


def test_a_hung_encoder_is_killed_and_the_viewer_goes_on(site):
    start(site)
    viewer = VideoViewer(site)
    viewer.read(3)
    [hung] = helpers(site)
    os.kill(hung, signal.SIGSTOP)

    site.said("cannot encode H.264: ")
    site.wait(lambda: hung not in helpers(site), "the helper to be killed")
    viewer.until(lambda fragment: fragment.is_key)
    viewer.read(3)
    assert viewer.pictures()[-1].max() > 200


def test_key_frames_go_by_the_clock_and_the_encoder_ends_with_its_viewers(site):
    start(site, source={**PATTERN, "fps": 5})
    viewer = VideoViewer(site)
    viewer.next()
    key = viewer.until(lambda fragment: fragment.is_key)

    assert all(each.start < 2.5 * TICKS for each in viewer.fragments[:-1]) and key.start > 0
    viewer.connection.close()
    site.wait(lambda: not helpers(site), "the helper to end")


def test_a_helper_does_not_outlive_a_killed_daemon(site):
    start(site)
    VideoViewer(site).next()
    [helper] = helpers(site)
    site.kill()

    def state():
        try:
            return pathlib.Path(f"/proc/{helper}/stat").read_text().rpartition(")")[2].split()[0]
        except (FileNotFoundError, ProcessLookupError):
            return "gone"

    nodes.wait_until(lambda: state() in ("gone", "Z"), "the helper to end")
