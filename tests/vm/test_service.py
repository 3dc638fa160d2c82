"""What `make install` lays down, under real systemd and on real drivers."""

import re
import shutil
import subprocess

import cv2
import numpy
import pytest

from relay.mediamtx import find_mediamtx
from tree import ROOT
from vm.devices import PICTURE, capture, load_cameras, take_file, unload_drivers
from vm.fixtures import end_test
from vm.guest import wait_until
from vm.service import CHAIN_LINE, CONFIG, SIZE, Installation, Reader, Service, config
from vm.service import install_helper

CAMERA = "/dev/video0"
VIVID = "/sys/bus/platform/drivers/vivid"
DROP_INS = "/run/systemd/system/camchain.service.d"
BAD_STEP = '{ op = "treshold"; value = 1; }'
PLACE_OF_BAD_STEP = f"{CONFIG}:{CHAIN_LINE}: "
STREAMING, AWAY = "front: streaming", "front: no signal"


@pytest.fixture(scope="module")
def installation(booted_guest):
    booted_guest.run("getent group render")
    installation = Installation(booted_guest)
    yield installation
    installation.remove()
    unload_drivers(booted_guest)


@pytest.fixture
def guest(booted_guest):
    """The drivers stay from one of these tests to the next."""
    yield booted_guest
    end_test(booted_guest, keep_drivers=True)


@pytest.fixture
def installed(installation, guest):
    """What the installation printed, on a system that has the group `render`.

    There is a camera, and the loopback module is loaded as at boot.
    """
    if not installation.report:
        installation.add()
        unload_drivers(guest)
        guest.run("systemctl restart systemd-modules-load")
        load_cameras(guest, 1)
    return installation.report


@pytest.fixture
def service(installation, installed, guest):
    """The stopped service."""
    yield Service(guest)
    if installation.report:
        guest.run("systemctl stop camchain camchain-relay")


@pytest.fixture
def picture(service):
    return capture(service.guest, CAMERA, "GREY", SIZE)[..., 0]


def threshold(value):
    return f'{{ op = "threshold"; value = {value}; }}'


def mask(picture, value):
    return cv2.threshold(picture, value, 255, cv2.THRESH_BINARY)[1]


def start_with_reader(service, text, expected):
    service.start(text)
    reader = Reader(service.guest)
    reader.wait_for_picture(expected)
    return reader


def test_boot_gives_named_loopback_devices(installed, guest):
    assert "sudo systemctl enable --now camchain" in installed
    for index in 0, 1:
        link, node = f"/dev/camchain{index}", f"video{10 + index}"
        facts = guest.run(
            f"realpath {link}; stat -Lc '%G %a' {link}; cat /sys/class/video4linux/{node}/buffers\n"
            f"v4l2-ctl -d {link} --info"
        )
        assert facts.startswith(f"/dev/{node}\nvideo 660\n4\n")
        assert re.search(rf"Card type\s*: camchain{index}\n", facts)
        assert "Video Output" in facts and "Video Capture" not in facts


def test_it_runs_without_privileges_and_says_how_it_is(service, guest):
    service.start(config(extra='snapshot = { file = "/run/camchain/front.png"; };'))
    service.wait_for_status("back end cpu", STREAMING)

    pid = service.pid
    status = dict(re.findall(r"(\w+):\s+(.*)", guest.run(f"cat /proc/{pid}/status")))
    user, groups = guest.run(f"ps -o user:20=,supgrp:80= {pid}").split()
    assert user == "camchain" and set(groups.split(",")) == {"camchain", "video", "render"}
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    assert service.show("DevicePolicy", "DeviceAllow") == ["auto", ""]

    entry = service.wait_for_entry(f"capturing {CAMERA}", CAMERA="front")
    assert (entry["PRIORITY"], entry["_TRANSPORT"]) == ("6", "journal")

    guest.run("until cp /run/camchain/front.png .; do sleep 0.2; done")
    assert cv2.imread(str(guest.share / "front.png")).shape[1::-1] == SIZE
    writable = guest.run(
        f"nsenter -m -t {pid} setpriv --reuid camchain --regid camchain --init-groups"
        " find /var/cache/camchain /var/lib/camchain /etc/camchain /etc/camchain-relay /run/lock"
        " -prune -writable"
    )
    assert writable.split() == ["/var/cache/camchain", "/var/lib/camchain", "/etc/camchain"]


def test_the_manual_has_the_security_score(installed, guest):
    report = guest.run("systemd-analyze security camchain; systemctl --version")
    score, version = re.search(r"camchain.service: (\S+ \w+).*\n+systemd (\d+)", report).groups()
    assert f"**{score}** on systemd {version}" in (ROOT / "docs/service.md").read_text()


def test_edits_reach_a_connected_reader_and_a_bad_one_does_not(service, picture):
    low, high = numpy.unique(picture)[[1, -2]].astype(int)
    before, after = mask(picture, low), mask(picture, high)
    assert (before != after).any()
    reader = start_with_reader(service, config(threshold(low)), before)
    pid, first = service.pid, reader.count

    service.save(config(threshold(high)))
    reader.wait_for_picture(after, "the new threshold")

    service.save(config(BAD_STEP))
    assert service.fails_to("reload")
    entry = service.wait_for_entry(PLACE_OF_BAD_STEP, _PID=str(pid))
    assert entry["PRIORITY"] == "3" and "threshold" in entry["MESSAGE"]
    service.wait_for_status("rejected")
    reader.wait_for_picture(after, "the value from before the bad edit")

    service.save(config(threshold(low)))
    assert not service.fails_to("reload")
    reader.wait_for_picture(before, "the first threshold again")
    wait_until(lambda: "rejected" not in service.show("StatusText")[0], "a clean status")

    assert service.show("ActiveState", "MainPID") == ["active", str(pid)]
    for frame in reader.frames(first):
        assert numpy.array_equal(frame, before) or numpy.array_equal(frame, after)


def test_a_plugin_loads_from_where_the_manual_puts_it(service, guest, picture):
    library = "/usr/local/lib/camchain/spotlight.so"
    source = ROOT / "examples/host-plugin/spotlight.c"
    flags = "-shared", "-fPIC", f"-I{ROOT}/include"
    subprocess.run(["cc", *flags, "-o", guest.share / "spotlight.so", source], check=True)
    guest.run(f"install -D -m 644 spotlight.so {library}")

    try:
        step = f'{{ op = "plugin"; file = "{library}"; }}'
        start_with_reader(service, config(step), numpy.where(picture > 200, picture, picture // 4))
    finally:
        guest.run("rm -r /usr/local/lib/camchain")


def test_the_page_saves_a_file_that_somebody_else_owns(service, guest):
    def text(value):
        return config(f"{threshold(value)} /* mine */") + "http = { };  # for the page\n"

    service.save(text(127))
    guest.run(f"chown nobody:camchain {CONFIG}; chmod 640 {CONFIG}; systemctl start camchain")
    guest.run(
        """curl -sS --fail-with-body -X PATCH -d '{"value": 90}' """
        "127.0.0.1:8080/api/cameras/front/chain/0"
        " --next -sS --fail-with-body -X POST 127.0.0.1:8080/api/save"
    )
    assert guest.run(f"cat {CONFIG}") == text(90)
    # The old owner keeps its rights through an ACL, whose mask shows as the group's rights.
    assert guest.run("stat -c '%n %U:%G %a' /etc/camchain/*") == f"{CONFIG} camchain:camchain 660\n"
    assert guest.run(f"ls -l {CONFIG}").startswith("-rw-rw----+")
    assert not service.fails_to("reload")


def test_the_server_answers_to_a_new_name_of_the_machine(service, guest):
    def status():
        return guest.run("curl -so /dev/null -w '%{http_code}' -H 'Host: new.local' 127.0.0.1:8080")

    service.start(config() + "http = { };")
    assert status() == "403"
    try:
        guest.run("echo new >/proc/sys/kernel/hostname")
        assert status() == "200"
    finally:
        guest.run("cat /etc/hostname >/proc/sys/kernel/hostname")


def test_the_relay_plays_the_loopback_device_once_mediamtx_is_there(service, guest, build, picture):
    install_helper(guest, build)
    shutil.copy(find_mediamtx(), guest.share / "mediamtx")
    assert service.fails_to("start", "camchain-relay")
    service.wait_for_entry("MediaMTX is not installed")

    service.start(config())
    guest.run(
        "systemctl stop camchain-relay; install mediamtx /usr/local/bin\n"
        "systemctl reset-failed; systemctl start camchain-relay"
    )
    try:
        service.wait_for_entry("[RTSP] listener opened on 127.0.0.1:8554")
        service.wait_for_status(STREAMING)
        guest.run(
            "ffmpeg -v error -rtsp_transport tcp -probesize 32 -fpsprobesize 0"
            " -i rtsp://viewer:$(cat /var/lib/camchain-relay/password)@127.0.0.1:8554/camchain0"
            " -frames:v 1 -pix_fmt gray -f rawvideo -y relayed"
        )
        assert guest.run("ps -o user:20= -C mediamtx") == "camchain-relay\n"
    finally:
        guest.run("rm /usr/local/bin/mediamtx")
    service.wait_for_entry("/dev/camchain0: encoding with x264")
    relayed = take_file(guest, "relayed").reshape(picture.shape)
    assert picture.std() > 10 and cv2.absdiff(relayed, picture).mean() < 2


def test_it_serves_and_records_h264(service, guest, build, picture):
    install_helper(guest, build)
    record = 'record = { folder = "/var/lib/camchain/video"; };'
    service.start('http = { listen = "127.0.0.1:8080"; };' + config(extra=record))
    service.wait_for_entry("encoding H.264 with x264enc")

    play = "ffmpeg -v error -probesize 32 -i {} -frames:v 1 -pix_fmt gray -f rawvideo -y {}"
    guest.run(play.format("http://127.0.0.1:8080/cameras/front/stream.mp4", "streamed"))
    assert guest.run("ps -o user:20= -C camchain-video") == "camchain\n"
    guest.run("systemctl stop camchain; ! pgrep camchain-video")
    guest.run(play.format("$(find /var/lib/camchain/video -name '*.mp4' | head -n1)", "recorded"))
    guest.run("rm -r /var/lib/camchain/video")

    for name in "streamed", "recorded":
        played = take_file(guest, name).reshape(picture.shape)
        assert picture.std() > 10 and cv2.absdiff(played, picture).mean() < 2


def test_errors_that_the_driver_injects(service, guest, picture):
    reader = start_with_reader(service, config(), picture)
    pid = service.pid

    def inject(*controls):
        guest.run("\n".join(f"v4l2-ctl -d {CAMERA} -c {control}" for control in controls))

    inject("inject_v4l2_buf_flag_error=1", "percentage_of_dropped_buffers=20")
    service.wait_for_entry("dropped a short or damaged frame")
    reader.wait_for_picture(picture, "frames between the dropped ones", count=10)

    inject("percentage_of_dropped_buffers=100")
    service.wait_for_status(AWAY)
    inject("percentage_of_dropped_buffers=0")
    reader.wait_for_picture(picture, "the picture after a stall")

    # The errors in setting up a stream wait in the driver for the restart that a fatal one forces.
    fatal = "inject_fatal_streaming_error=1"
    for controls, report in (
        (["inject_vidioc_qbuf_error=1"], "cannot queue a buffer"),
        (["inject_vidioc_reqbufs_error=1", fatal], "does not take this kind of buffer"),
        (["inject_vidioc_streamon_error=1", fatal], f"cannot start {CAMERA}"),
    ):
        inject(*controls)
        service.wait_for_entry(report, CAMERA="front", PRIORITY="3")
        reader.wait_for_picture(picture, f"the picture after {controls}")
    assert service.pid == pid


def test_a_camera_that_leaves_and_comes_back_at_any_size(service, guest, picture):
    reader = start_with_reader(service, config(), picture)
    pid = service.pid

    def resembles_camera(frame):
        # Scaling blurs the borders of the squares.
        return (frame == picture).mean() > 0.8

    def replug():
        guest.run(f"echo vivid.0 >{VIVID}/unbind")
        service.wait_for_status(AWAY)
        notice = reader.wait_for(lambda frame: not resembles_camera(frame), "no signal", count=5)
        assert notice.std() > 0, "the picture says nothing"
        guest.run(f"echo vivid.0 >{VIVID}/bind; v4l2-ctl -d {CAMERA} -c {PICTURE}")

    replug()
    reader.wait_for_picture(picture)

    # The driver forgets its mode, and comes back at 640x360 unless it is asked for a size.
    service.save(config(size=None))
    service.wait_for_entry("reloaded")
    replug()
    service.wait_for_entry("pinned to GREY 320x180, so the picture is scaled", PRIORITY="4")
    service.wait_for_entry("(vivid), GREY 640x360")
    reader.wait_for(resembles_camera, "the scaled picture")
    assert service.pid == pid


def wait_for_restart(service, pid, result, reader, picture):
    service.wait_for_entry(f"Failed with result '{result}'")
    wait_until(lambda: service.pid not in (0, pid), "a new daemon")
    reader.wait_for_picture(picture, f"the picture after the {result}")


def test_a_killed_daemon_and_a_hung_worker_end_in_a_restart(service, guest, picture, build):
    guest.install(build / "tests/vm/hang-thread", "/opt/hang-thread")
    guest.run(
        f"mkdir -p {DROP_INS}; printf '[Service]\\nWatchdogSec=5' >{DROP_INS}/watchdog.conf\n"
        "systemctl daemon-reload"
    )
    try:
        reader = start_with_reader(service, config(), picture)
        pid = service.pid
        guest.run(f"kill -KILL {pid}")
        wait_for_restart(service, pid, "signal", reader, picture)

        pid = service.pid
        reader.wait_for(lambda frame: True, "more than a watchdog period of health", count=40)
        assert service.show("MainPID", "NRestarts") == [str(pid), "1"]

        # The worker has the camera's name, which its later helpers inherit.
        named = guest.run(f"grep -lx front /proc/{pid}/task/*/comm").split()
        worker = min(int(path.split("/")[4]) for path in named)
        assert worker != pid
        assert guest.run(f"/opt/hang-thread {worker}") == "held\n"
        wait_for_restart(service, pid, "watchdog", reader, picture)
    finally:
        guest.run(f"rm -r {DROP_INS}; systemctl daemon-reload")


def test_mending_a_bad_config_starts_it_unless_it_was_stopped(service, guest):
    def fail_to_start():
        service.save(config(BAD_STEP))
        assert service.fails_to("start")
        assert service.show("ActiveState", "ExecMainStatus") == ["failed", "78"]

    def assert_stays_down():
        service.save(config())
        states = guest.run("systemctl show --value -p ActiveState camchain.{path,service}").split()
        assert states[0] == "inactive" and states[1] in ("inactive", "failed")

    fail_to_start()
    assert service.wait_for_entry(PLACE_OF_BAD_STEP)["PRIORITY"] == "3"
    service.save(config('{ op = "invrt"; }'))
    service.wait_for_entry("invrt")
    wait_until(lambda: service.show("ActiveState") == ["failed"], "the second failure")
    service.save(config())
    service.wait_for_status(STREAMING)

    guest.run("systemctl stop camchain")
    assert service.show("Result", "ExecMainStatus") == ["success", "0"]
    assert_stays_down()

    fail_to_start()
    guest.run("systemctl stop camchain")
    assert_stays_down()


def test_nvidias_helper_runs_as_root_before_the_daemon(service, guest):
    helper = "/usr/bin/nvidia-modprobe"
    stand_in = '#!/bin/sh\necho "$(id -un) $(pgrep -xc camchain) $*" >>/run/nvidia-calls; exit 1\n'
    (guest.share / "helper").write_text(stand_in)
    guest.run(f"install helper {helper}")
    try:
        service.start(config())
    finally:
        calls = guest.run(f"rm {helper}; cat /run/nvidia-calls; rm /run/nvidia-calls")
    assert calls == "root 0 -c 0 -c 255\nroot 0 -u -c 0\n"


def test_uninstall_stops_the_service_and_keeps_an_edited_config(installation, service, guest):
    service.save(config())
    guest.run("systemctl enable --now camchain")
    report, left = installation.remove()
    assert f"Kept your {CONFIG}" in report
    assert left == ["/etc/camchain", CONFIG]
    assert guest.run("systemctl list-units --quiet 'camchain*'; ! pgrep -x camchain") == ""
