"""v4l2loopback 0.15, whose producer side is a rewrite of 0.12's, in a Debian trixie guest."""

import re

import pytest

from vm import test_loopback as common
from vm.daemon import entry, picture_config, start_daemon, wait_for_log
from vm.devices import load_loopbacks, loopback_version, read_frames, start_producer
from vm.fixtures import end_test, guest_with_camchain
from vm.reader import Reader
from vm.test_drivers import test_capture_formats_with_padded_rows_in_either_memory  # noqa: F401
from vm.test_loopback import (  # noqa: F401
    test_a_held_buffer_lasts_as_long_as_with_write,
    test_a_reader_stays_through_restarts_and_may_ask_for_fewer_buffers,
    test_a_reader_keeps_its_format_until_it_leaves,
    test_ffmpeg_reads_every_format,
    test_restart_in_another_format_after_sigkill,
    test_what_keeps_the_daemon_from_a_device_is_named,
)

pytestmark = pytest.mark.xdist_group("trixie")


@pytest.fixture(scope="module")
def trixie(build, tmp_path_factory):
    with guest_with_camchain(build, tmp_path_factory.mktemp("trixie"), release="trixie") as guest:
        yield guest


@pytest.fixture
def guest(trixie):
    yield trixie
    end_test(trixie)


def test_the_module_is_version_0_15(guest):
    load_loopbacks(guest, 1)
    assert loopback_version(guest)[:2] == (0, 15)


def test_a_camera_runs_only_while_it_is_read(guest):
    [loopback] = load_loopbacks(guest, 1)
    config = picture_config(guest, common.PICTURE, loopback, "BGR3", extra="on_demand = true;")
    daemon = start_daemon(guest, [config], "resting")

    reader = Reader(guest, loopback, common.PICTURE.shape)
    reader.wait_for_picture(common.PICTURE)
    assert daemon.stderr.count("resting") == 1
    reader.job.stop("KILL")
    wait_for_log(daemon, "resting", 2)
    assert "warning" not in daemon.stderr


def test_probe_knows_a_device_whose_reader_outlasts_its_producer(guest):
    [loopback] = load_loopbacks(guest, 1)
    daemon = start_daemon(guest, [picture_config(guest, common.PICTURE, loopback, "BGR3")])
    Reader(guest, loopback, common.PICTURE.shape).wait_for_picture(common.PICTURE)
    assert daemon.stop() == 0

    report = guest.run(f"camchain probe {loopback}")
    assert "state: in use" in report and "exclusive_caps: on" in report


@pytest.mark.parametrize("exclusive_caps", [True, False])
def test_keep_format_is_named(guest, exclusive_caps):
    [loopback] = load_loopbacks(guest, 1, exclusive_caps)
    other = start_producer(guest, loopback)
    guest.run(f"v4l2-ctl -d {loopback} -c keep_format=1")
    other.stop("KILL")
    assert "its format is pinned" in guest.run(f"camchain probe {loopback}")

    daemon = start_daemon(guest, [picture_config(guest, common.PICTURE, loopback, "BGR3")])
    wait_for_log(daemon, "its keep_format control")
    guest.run(f"v4l2-ctl -d {loopback} -c keep_format=0")
    wait_for_log(daemon, "now writing to" if exclusive_caps else "now gets BGR3")
    common.assert_shows(guest, loopback, "BGR3", common.PICTURE)


def test_an_hdmi_input_follows_its_signal(guest):
    """Not of the loopback, but of a kernel driver too, and too slow for every run of tests/vm."""

    def send(timings):
        menus = guest.run("v4l2-ctl --list-ctrls-menus")
        mode, index = (re.search(rf"(\d+): {text}", menus)[1] for text in ("Selected DV", timings))
        guest.run(f"v4l2-ctl -c dv_timings_signal_mode={mode},dv_timings={index}")

    guest.run(
        "modprobe vivid node_types=1 num_inputs=1 input_types=3 ccs_cap_mode=0; udevadm settle"
    )
    [loopback] = load_loopbacks(guest, 1)
    send("640x480p59")
    config = entry("hdmi", 'device = "/dev/video0"; format = "GREY";', loopback, "GREY")
    daemon = start_daemon(guest, [config])
    assert read_frames(guest, [loopback], 1)[loopback][1].shape == (1, 480, 640, 1)

    # vivid takes no pixel clock below 14 MHz.
    send("720x480i29")
    wait_for_log(daemon, "has changed to 720x480")
    wait_for_log(daemon, "does not take the timings of its 720x480 signal")
    wait_for_log(daemon, "frames are flowing again")

    send("1920x1080i25")
    wait_for_log(daemon, "has changed to 1920x1080")
    wait_for_log(daemon, "the camera is interlaced")
    wait_for_log(daemon, "gives only single fields")
