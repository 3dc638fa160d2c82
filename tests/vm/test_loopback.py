"""The real v4l2loopback, with ffmpeg and v4l2-ctl as its other users.

tests/ports runs these on version 0.15 as well.
"""

import cv2
import numpy
import pytest

from vm import tearing
from vm.daemon import picture_config, reload_daemon, start_daemon, wait_for_log
from vm.devices import (
    assert_frames,
    load_loopbacks,
    loopback_version,
    read_frames,
    read_loopbacks,
    start_producer,
)
from vm.reader import Reader

SIZE = 64, 48
# Squares, each of another colour.
PICTURE = numpy.random.default_rng(1).integers(30, 225, (6, 8, 3), numpy.uint8)
PICTURE = PICTURE.repeat(8, axis=0).repeat(8, axis=1)
INVERT = '{ op = "invert"; }'
FFMPEG_NAMES = {
    "YUYV": "yuyv422",
    "GREY": "gray",
    "BGR3": "bgr24",
    "RGB3": "rgb24",
    "YU12": "yuv420p",
    "NV12": "nv12",
}


def assert_shows(guest, loopback, fourcc, picture):
    found, frames = read_frames(guest, [loopback])[loopback]
    assert found == fourcc
    assert_frames(frames, picture)


def test_ffmpeg_reads_every_format(guest):
    loopbacks = load_loopbacks(guest, len(FFMPEG_NAMES))
    configs = [picture_config(guest, PICTURE, *pair) for pair in zip(loopbacks, FFMPEG_NAMES)]
    daemon = start_daemon(guest, configs)
    read = read_loopbacks(guest, dict.fromkeys(loopbacks, "bgr24"), SIZE)
    assert [read[loopback][0] for loopback in loopbacks] == list(FFMPEG_NAMES.values())

    frames = {fourcc: read[loopback][1] for fourcc, loopback in zip(FFMPEG_NAMES, loopbacks)}
    assert_frames(frames["BGR3"], PICTURE)
    assert_frames(frames["RGB3"], PICTURE)
    assert_frames(frames["GREY"][..., 0], cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY))
    # Neighbours share their chroma, so only the inside of a square keeps its colour.
    inside = ~cv2.morphologyEx(PICTURE, cv2.MORPH_GRADIENT, None).any(axis=2)
    assert inside.mean() > 0.5
    for fourcc in "YUYV", "YU12", "NV12":
        assert_frames(frames[fourcc], PICTURE, tolerance=2, where=inside)

    assert "Frames per second: 2.500" in guest.run(f"v4l2-ctl -d {loopbacks[0]} --get-parm")
    assert "warning" not in daemon.stderr
    assert daemon.stop() == 0


@pytest.mark.parametrize("exclusive_caps", [True, False])
def test_restart_in_another_format_after_sigkill(guest, exclusive_caps):
    [loopback] = load_loopbacks(guest, 1, exclusive_caps)

    killed = start_daemon(guest, [picture_config(guest, PICTURE, loopback, "RGB3")])
    assert_shows(guest, loopback, "RGB3", PICTURE[..., ::-1])
    assert ("exclusive_caps=1" in killed.stderr) != exclusive_caps
    assert killed.stop("KILL") == 128 + 9

    daemon = start_daemon(guest, [picture_config(guest, PICTURE, loopback, "BGR3", chain=INVERT)])
    assert_shows(guest, loopback, "BGR3", 255 - PICTURE)
    assert daemon.stop() == 0


def test_a_reader_keeps_its_format_until_it_leaves(guest):
    [loopback] = load_loopbacks(guest, 1)
    daemon = start_daemon(guest, [picture_config(guest, PICTURE, loopback, "BGR3")])
    reader = Reader(guest, loopback, PICTURE.shape)
    reader.wait_for_picture(PICTURE)

    reload_daemon(guest, daemon, [picture_config(guest, PICTURE, loopback, "RGB3", chain=INVERT)])
    wait_for_log(daemon, "it gets RGB3 64x48 once the programs that have it open close it")
    reader.wait_for_picture(255 - PICTURE)

    reader.job.stop("KILL")
    wait_for_log(daemon, "now gets RGB3 64x48")
    assert_shows(guest, loopback, "RGB3", 255 - PICTURE[..., ::-1])
    assert "keep trying" not in daemon.stderr


@pytest.mark.parametrize("n_buffers", [2, 4])
def test_a_held_buffer_lasts_as_long_as_with_write(guest, build, n_buffers):
    readers = tearing.start_cameras(guest, build, n_buffers, SIZE, '{ op = "gaussian"; size = 3; }')
    for method, reader in readers.items():
        torn = [int(count) for count in guest.run(f"{reader} hold").split()]
        assert torn == [0] * n_buffers + [5], method


def test_a_reader_stays_through_restarts_and_may_ask_for_fewer_buffers(guest):
    """v4l2-ctl asks for four."""
    [loopback] = load_loopbacks(guest, 1, max_buffers=7)
    daemon = start_daemon(guest, [picture_config(guest, PICTURE, loopback, "BGR3")])
    reader = Reader(guest, loopback, PICTURE.shape)
    reader.wait_for_picture(PICTURE)

    for picture, method in (~PICTURE, "direct"), (PICTURE, "write"), (~PICTURE, "auto"):
        daemon.stop("KILL")
        config = picture_config(guest, picture, loopback, "BGR3", method=method)
        daemon = start_daemon(guest, [config])
        reader.wait_for_picture(picture, count=5)
        assert "warning" not in daemon.stderr


def test_what_keeps_the_daemon_from_a_device_is_named(guest):
    taken, lacking, short = load_loopbacks(guest, 3)
    other = start_producer(guest, taken)
    formats = {taken: "BGR3", lacking: "Y16_BE", short: "Y12"}
    daemon = start_daemon(guest, [picture_config(guest, PICTURE, *x) for x in formats.items()])

    if loopback_version(guest) < (0, 13):
        wait_for_log(daemon, f"{taken} is pinned to GREY 64x48 and does not take BGR3")
        wait_for_log(daemon, "gets Y16_BE 64x48 only from a v4l2loopback that has this format")
    else:
        wait_for_log(daemon, f"{taken} is pinned by another producer")
        wait_for_log(daemon, f"{lacking} does not take Y16_BE in this version")
    wait_for_log(daemon, f"{short} does not take Y12 in this version")

    other.stop("KILL")
    wait_for_log(daemon, f"now writing to {taken}")
    assert_shows(guest, taken, "BGR3", PICTURE)
