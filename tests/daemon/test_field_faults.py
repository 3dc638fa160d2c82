"""Faults that users of other camera programs have reported, with the numbers from the reports."""

import errno
import os

import numpy as np
import pytest

import nodes
from daemon_pictures import assert_shows, mode, number_of, numbered, pack, photo, unpack
from daemon_rig import INVERT


def test_a_stride_is_not_a_width(rig):
    picture = photo(width=512, height=384)
    tight, padded = (
        rig.route(f"s{n}", {"device": rig.camera(mode("YUYV", picture, stride=n)).path}, "BGR3")
        for n in (1024, 1088)
    )
    rig.start()

    assert tight.read() == padded.read()
    assert_shows(padded, unpack("YUYV", 512, 384, pack(picture, "YUYV")), 1)


def tegra_camera(rig, format, width, height, controls=nodes.TEGRA):
    played = mode(format, photo(width=width, height=height))
    return rig.camera(played, driver="tegra-video", controls=controls, fps=5), played.frames[0]


@pytest.mark.parametrize(
    "format, width, height, left_over, stride",
    [
        ("YUYV", 848, 480, 0, 1728),
        ("YUYV", 4208, 16, 0, 8448),
        ("GREY", 2532, 16, 0, 2560),
        ("YUYV", 4208, 16, 1728, 8448),
    ],
)
def test_a_jetson_is_asked_for_rows_of_64_bytes(rig, format, width, height, left_over, stride):
    camera, frame = tegra_camera(rig, format, width, height)
    camera.controls["preferred_stride"].value = left_over
    loopback = rig.route("csi", {"device": camera.path}, format)
    rig.start()

    rig.said(f"stride {stride},", "csi")
    assert loopback.read()[0].data == frame
    assert camera.control_writes() == [("preferred_stride", stride)]
    assert not rig.lines("stride is")


def test_a_stride_is_left_alone_where_it_suits_or_is_configured(rig):
    aligned, _ = tegra_camera(rig, "YUYV", 640, 48)
    rig.add("aligned", {"device": aligned.path})
    other = rig.camera(mode("YUYV", photo(width=848, height=48)), controls=nodes.TEGRA)
    rig.add("other", {"device": other.path})
    by_stride, _ = tegra_camera(rig, "YUYV", 848, 48)
    rig.add("stride", {"device": by_stride.path, "stride": 1792})
    by_control, _ = tegra_camera(rig, "YUYV", 848, 48)
    rig.add("control", {"device": by_control.path, "controls": {"preferred_stride": 2048}})
    rig.add("old", {"device": tegra_camera(rig, "YUYV", 848, 48, controls=None)[0].path})
    rig.start()

    for name, camera in ("aligned", aligned), ("other", other):
        rig.said("capturing", name)
        assert camera.control_writes() == []
    for name, camera, stride in ("stride", by_stride, 1792), ("control", by_control, 2048):
        rig.said(f"stride {stride},", name)
        assert camera.control_writes() == [("preferred_stride", stride)]
    rig.said("the stride is 1696, but a Jetson captures only at multiples of 64", "old")


def test_a_driver_that_misreports_its_stride(rig):
    line = np.zeros((480, 624, 3), np.uint8)
    line[:, 100] = 255
    lie = mode("RGB3", line, real_stride=1920)
    mended = rig.route("mended", {"device": rig.camera(lie).path, "stride": 1920}, "BGR3")
    rig.add("sheared", {"device": rig.camera(lie).path})
    rig.start()

    assert_shows(mended, line)
    rig.said("stride is 1872, but its buffers have 1920 bytes a row", "sheared")


def test_odd_sizes(rig):
    wide = rig.camera(mode("BGR3", photo(width=853, height=480)))
    refused = rig.route("planar", {"device": wide.path}, "YU12")
    cat = photo("chelsea", 451, 300)
    exact = rig.route("packed", {"device": rig.camera(mode("BGR3", cat)).path}, "BGR3")
    rig.start()

    assert "853x480" in rig.said("YU12 needs an even width", "planar")
    assert_shows(exact, cat)
    assert refused.state.writes == 0


@pytest.mark.parametrize("generation", [12, 13, 15])
def test_a_frame_is_not_rounded_up_to_pages(rig, generation):
    cases = {("YU12", 1280, 720): 1_382_400, ("YUYV", 1920, 1080): 4_147_200}
    loopbacks = {
        length: rig.route(
            format,
            {"pattern": "bars", "width": width, "height": height, "fps": 5},
            format,
            generation=generation,
        )
        for (format, width, height), length in cases.items()
    }
    rig.start()

    for length, loopback in loopbacks.items():
        assert len(loopback.read()[0].data) == length


@pytest.mark.parametrize("kind", ["empty_frames", "short_frames", "flagged_frames"])
def test_length_and_error_flag_are_each_checked(rig, kind):
    picture = mode("YUYV", photo("astronaut", 752, 480))
    camera = rig.camera(picture, frames_left=0, fps=200, **{kind: 10})
    loopback = rig.route("front", {"device": camera.path}, "YUYV")
    loopback.record(1)
    rig.start()

    camera.capture(11)
    assert loopback.recorded()[0].data == bytes(picture.frames[0])
    rig.stop()
    assert (rig.counts("front")["processed"], rig.counts("front")["damaged"]) == (1, 10)


def test_a_substituted_or_fixed_format_is_read_as_what_it_is(rig):
    picture = photo(width=640, height=480)
    wish = {"format": "UYVY", "width": 1920, "height": 1080, "fps": 60}
    cameras = {format: rig.camera(mode(format, picture)) for format in ("YUYV", "NV12")}
    cameras["NV12"].fail("S_FMT", errno.EINVAL)
    cameras["NV12"].fail("S_PARM", errno.ENOTTY)
    loopbacks = {
        format: rig.route(format, {"device": camera.path, **wish}, "BGR3")
        for format, camera in cameras.items()
    }
    rig.add("unreadable", {"device": rig.camera(nodes.Mode("H264", 640, 480)).path, **wish})
    rig.start()

    for format, loopback in loopbacks.items():
        assert_shows(loopback, unpack(format, 640, 480, pack(picture, format)), 1)
        rig.said(f"asked for UYVY 1920x1080, but the driver gives {format} 640x480", format)
    rig.said("gives H264 instead of UYVY", "unreadable")


def test_a_node_is_judged_by_its_own_capabilities(rig):
    rig.add("meta", {"device": rig.camera(numbered(1), device_caps=0x04A00000).path})
    ramp = nodes.Mode("GREY", 64, 4, [bytes(range(256))])
    planes = rig.camera(ramp, device_caps=0x04201000, data_offset=128)
    loopback = rig.route("planes", {"device": planes.path}, "GREY")
    rig.start()

    rig.said("is a metadata node", "meta")
    assert loopback.read()[0].data == bytes(range(256))


def test_a_link_is_followed_afresh_when_the_camera_changes_its_number(rig):
    first = rig.camera(mode("BGR3", photo()))
    loopback = rig.loopback()
    second = rig.camera(mode("BGR3", photo("coffee")))
    link = rig.folder / "dev/v4l/by-id/usb-camera-video-index0"
    link.parent.mkdir(parents=True)
    link.symlink_to("../../video0")
    rig.add("front", {"device": link}, loopback={"device": loopback.path, "format": "BGR3"})
    rig.start()
    rig.said("capturing", "front")
    assert_shows(loopback, photo())

    first.unplug()
    link.unlink()
    link.symlink_to("../../video2")
    rig.wait(lambda: second.state.captured > 2, "the renumbered camera to capture")
    rig.wait(lambda: loopback.read()[0].data == photo("coffee").tobytes(), "its picture")


def test_no_leftover_mapping_keeps_the_camera_busy(rig):
    camera = rig.camera(numbered(1), fps=200)
    camera.fail("mmap", errno.ENOMEM, skip=2, count=1)
    rig.add("front", {"device": camera.path, "memory": "mmap", "fps": 100})
    rig.start()
    rig.said("cannot map a buffer", "front")
    rig.said("capturing", "front")

    text = rig.config.read_text()
    for count in range(2, 22):
        rig.reload(text.replace("fps = 100", f"fps = {100 + count}"))
        rig.wait(lambda: camera.state.streams == count, f"stream {count}")
    assert camera.state.mappings == 4
    assert not rig.lines("busy")


def test_a_full_bus_is_named_and_its_buffers_are_released(rig):
    camera = rig.camera(numbered(1))
    camera.fail("STREAMON", errno.ENOSPC)
    rig.add("second", {"device": camera.path, "memory": "mmap"})
    rig.start()

    rig.said("not enough USB bandwidth", "second")
    rig.wait(lambda: camera.state.mappings == 0, "the buffers to be released")
    camera.mend()
    rig.said("capturing", "second")


@pytest.mark.parametrize("timestamps", [nodes.FUTURE, nodes.ZERO, nodes.BACKWARDS])
def test_the_drivers_clock_costs_no_frame(rig, timestamps):
    camera = rig.camera(numbered(5), frames_left=0, timestamps=timestamps)
    loopback = rig.route("front", {"device": camera.path, "timeout": "never"}, "GREY", INVERT)
    rig.start()
    rig.said("capturing", "front")

    for number in range(5):
        loopback.record(1)
        camera.capture(1)
        assert number_of(loopback.recorded()[0]) == 255 - number
    rig.stop()
    counts = rig.counts("front")
    assert (counts["processed"], counts["skipped"], counts["damaged"]) == (5, 0, 0)


def test_an_include_is_refused_wherever_the_daemon_runs(camchain, tmp_path):
    (tmp_path / "cam.cfg").write_text(
        'cameras = ({ name = "a"; source = { pattern = "bars"; }; });'
    )
    (tmp_path / "main.conf").write_text('@include "cam.cfg"\n')

    for folder in "/", tmp_path:
        result = camchain("check", "-c", tmp_path / "main.conf", cwd=folder)
        assert result.returncode == os.EX_CONFIG
        assert b"main.conf:1: @include is not supported" in result.stderr


@pytest.mark.parametrize(
    "code, cause", [(100, "kernel module"), (801, "hides /dev/dri"), (999, "nvidia-uvm")]
)
def test_a_driver_that_does_not_start_gets_its_usual_causes(camchain, build, code, cause):
    emulator = build / "tests/cuda/emulator"
    if not emulator.exists():
        pytest.skip("the emulated driver needs the CUDA toolkit's headers")
    libraries = f"{emulator}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")
    variables = {"LD_LIBRARY_PATH": libraries, "EMULATED_GPU_FAIL": f"cuInit:{code}"}

    report = camchain("probe", "/dev/null", env={**os.environ, **variables}).stdout.decode()
    (line,) = [line for line in report.splitlines() if "cuInit failed" in line]
    if "this user cannot open" in line:
        pytest.skip("this machine's own GPU is closed to the user")
    assert cause in line
