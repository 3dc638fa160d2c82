"""A Jetson's CSI driver, as the fake camera models it."""

import errno

import numpy as np
import pytest

import nodes
from daemon_pictures import numbered

NANO, TX2, ORIN = b"platform:54080000.vi:0", b"platform:15700000.vi:2", b"platform:tegra-capture-vi"
LEVELS = np.tile(np.arange(256, dtype=np.uint16), (4, 1))


def ramp(format="RG10", bits=10, shift=0):
    """Every level, with the top bits of each sample repeated below it."""
    samples = np.round(LEVELS / 255 * (2**bits - 1)).astype(np.uint16)
    return nodes.Mode(format, 256, 4, [samples << shift | samples >> (bits - shift)])


def sensor(rig, *modes, controls=nodes.IMX219, **state):
    return rig.camera(*modes, driver="tegra-video", controls=controls, **state)


def shows_ramp(loopback):
    return loopback.read()[0].data == LEVELS.astype(np.uint8).tobytes()


def test_samples_are_found_where_each_board_puts_them(rig):
    cases = [
        (NANO, ramp(), {}),
        (TX2, ramp(shift=4), {}),
        (ORIN, ramp(shift=6), {}),
        (ORIN, ramp("RG12", 12, 4), {}),
        (ORIN, ramp(), {"shift": 0}),
    ]
    loopbacks = [
        rig.route(f"c{n}", {"device": sensor(rig, mode, bus=bus).path, "mono": True, **own}, "GREY")
        for n, (bus, mode, own) in enumerate(cases)
    ]
    rig.start()

    assert [shows_ramp(loopback) for loopback in loopbacks] == [True] * len(cases)
    assert not rig.lines("warning")


def test_samples_are_found_where_they_are_not_expected(rig):
    cameras = [
        rig.camera(ramp("Y10", shift=6)),
        sensor(rig, ramp(shift=6), bus=NANO),
        sensor(rig, ramp(shift=4), bus=ORIN),
        sensor(rig, ramp(), bus=ORIN),
    ]
    loopbacks = [
        rig.route(f"c{n}", {"device": camera.path, "mono": True}, "GREY")
        for n, camera in enumerate(cameras)
    ]
    for loopback in loopbacks:
        loopback.record(5)
    rig.start()

    for loopback, camera in zip(loopbacks, cameras):
        assert {frame.data for frame in loopback.recorded()} == {LEVELS.astype(np.uint8).tobytes()}
        assert camera.state.streams == 1
    assert not rig.lines("warning")


def words(format, *frames):
    return nodes.Mode(format, 256, 4, [np.broadcast_to(f, (4, 256)).astype("<u2") for f in frames])


def brightest(frames):
    return [max(frame.data) for frame in frames]


DIM, DARK, WHITE, CORRUPT = LEVELS + 145, LEVELS % 13, 0xFFFF, 0x1235


@pytest.mark.parametrize(
    "format, frames, levels",
    [
        pytest.param("Y10", [WHITE, DIM], [255, 100], id="white first"),
        pytest.param("Y10", [0, WHITE, DIM << 6], [0, 255, 100], id="blank first"),
        pytest.param("Y10", [DARK << 6], [3], id="dark and high"),
        pytest.param("Y12", [(DARK + 200) << 4], [13], id="dark and high, 12 bits"),
        pytest.param("Y10", [DARK], [3], id="dark and low"),
        pytest.param("Y10", [64], [16], id="flat black level"),
        pytest.param("Y10", [LEVELS // 64 * 256], [191], id="bars"),
        pytest.param("Y10", [DARK << 2], [12], id="8 bits padded to 10"),
        pytest.param("Y12", [LEVELS << 4], [254], id="8 bits padded to 12"),
        pytest.param("Y10", [64] * 5 + [DIM << 6], [16] * 5 + [100], id="flat, then high"),
        pytest.param("Y10", [DIM] * 3 + [DARK << 6], [100] * 3 + [191], id="known to be low"),
    ],
)
def test_each_frame_has_the_right_shift(rig, format, frames, levels):
    camera = rig.camera(words(format, *frames, *frames[-1:] * 40), frames_left=0, fps=1000)
    loopback = rig.route("front", {"device": camera.path}, "GREY")
    rig.start()
    rig.said("capturing")

    assert play(camera, loopback, len(frames) + 40) == levels + levels[-1:] * 40
    assert not rig.lines("warning")


def play(camera, loopback, count):
    """The brightest level of each of the next frames, of which none is skipped."""
    frames = []
    for _ in range(count):
        loopback.record(1)
        camera.capture(1)
        frames += loopback.recorded()
    return brightest(frames)


@pytest.mark.parametrize("bad", [CORRUPT, DIM << 6], ids=["no shift", "another shift"])
def test_single_bad_frames_change_nothing(rig, bad):
    frames = [bad, DIM, DIM, DIM, *[bad, DIM] * 35]
    camera = rig.camera(words("Y10", *frames), frames_left=0, fps=1000)
    loopback = rig.route("front", {"device": camera.path}, "GREY")
    rig.start()
    rig.said("capturing")

    assert set(play(camera, loopback, len(frames))[1::2]) == {100}
    assert not rig.lines("warning")


def test_the_shift_outlives_a_replug(rig):
    camera = rig.camera(words("Y10", DIM << 6))
    loopback = rig.route("front", {"device": camera.path}, "GREY")
    rig.start()
    loopback.read(5)

    camera.unplug()
    rig.said("will keep trying")
    camera.offer(words("Y10", 12 << 6))
    loopback.record(5)
    camera.plug()
    assert brightest(loopback.recorded()) == [3] * 5


def test_a_dark_picture_keeps_its_shift(rig):
    samples = (LEVELS % 16).astype(np.uint16)
    camera = sensor(rig, nodes.Mode("RG10", 256, 4, [samples << 6]), bus=ORIN, fps=300)
    loopback = rig.route("csi", {"device": camera.path, "mono": True}, "GREY")
    rig.start()

    assert {max(frame.data) for frame in loopback.read(70)} == {4}
    assert not rig.lines("warning")


@pytest.mark.parametrize("wrong, right, effect", [(0, 6, "bright"), (6, 0, "dark"), (6, 4, "dark")])
def test_a_wrong_shift_in_the_config_is_reported_once_with_the_remedy(rig, wrong, right, effect):
    camera = rig.camera(ramp("Y10", shift=right), fps=300)
    loopback = rig.route("front", {"device": camera.path, "shift": wrong}, "GREY")
    rig.start()

    assert f"set shift = {right}" in rig.said(
        f"with shift = {wrong}, so the picture is too {effect}"
    )
    loopback.read(70)
    rig.entries[0]["source"]["shift"] = right
    rig.reload()
    rig.wait(lambda: shows_ramp(loopback), "the right levels")
    loopback.read(40)
    assert (len(rig.lines("warning")), camera.state.streams) == (1, 1)


def test_samples_with_more_bits_than_their_format_are_reported(rig):
    rig.add("front", {"device": rig.camera(ramp("Y10", bits=12)).path})
    rig.start()

    assert "they need at least 2" in rig.said("do not fit the 10 bits of Y10 with shift = 0")


@pytest.mark.parametrize("ignores_sensor_mode", [False, True])
def test_every_mode_can_be_reached(rig, ignores_sensor_mode):
    large, middle, small = (256, 96), (128, 48), (64, 48)
    cases = [
        ({"width": 128, "height": 48}, middle),
        ({"width": 64, "height": 48}, small),
        ({"controls": {"sensor_mode": 1}}, middle),
        ({"width": 256, "height": 96, "controls": {"sensor_mode": 2}}, small),
    ]
    loopbacks = []
    for n, (settings, _) in enumerate(cases):
        modes = [numbered(1, *size) for size in (large, middle, small)]
        camera = sensor(rig, *modes, ignores_sensor_mode=ignores_sensor_mode)
        loopbacks.append(rig.route(f"c{n}", {"device": camera.path, **settings}, "GREY"))
    rig.start()

    for n, (_, size) in enumerate(cases):
        assert "GREY {}x{},".format(*size) in rig.said("capturing", f"c{n}")
        assert loopbacks[n].read()[0][1:3] == size
    (warning,) = rig.lines("warning")
    assert "asked for GREY 256x96, but the driver gives GREY 64x48" in warning


def test_the_mode_of_a_busy_camera_is_left_alone(rig):
    camera = sensor(rig, numbered(1, 128, 48), numbered(1))
    camera.fail("REQBUFS", errno.EBUSY)
    rig.add("csi", {"device": camera.path, "width": 64, "height": 48})
    rig.start()

    rig.said("the camera is busy")
    assert (camera.control_writes(), camera.state.sensor_mode) == ([], 0)


def test_controls_are_set_within_the_ranges_of_the_new_mode(rig):
    ranges = {"frame_rate": (2_000_000, 60_000_000, 60_000_000), "gain": (16, 300, 16)}
    camera = sensor(rig, numbered(1, 128, 48), numbered(1)._replace(rates=(60,), ranges=ranges))
    rig.add("csi", {"device": camera.path, "width": 64, "height": 48, "controls": {"gain": 250}})
    rig.start()

    assert ", 60 fps," in rig.said("capturing")
    assert (camera.controls["gain"].applied, camera.controls["frame_rate"].applied) == (
        250,
        60_000_000,
    )
    assert not rig.lines("warning")


@pytest.mark.parametrize(
    "lacks_marker, advertised, expected",
    [(False, (171, 683710), (170, 683709)), (True, (170, 683709), (169, 683708))],
)
def test_the_advertised_maximum_reaches_the_sensor(rig, lacks_marker, advertised, expected):
    camera = sensor(rig, numbered(1), lacks_marker=lacks_marker)
    controls = dict(zip(("gain", "exposure"), advertised))
    rig.add("csi", {"device": camera.path, "controls": controls})
    rig.start()

    rig.said("capturing")
    assert tuple(camera.controls[name].applied for name in controls) == expected
    assert not rig.lines("warning")


def test_a_value_that_the_control_holds_already_reaches_the_sensor(rig):
    camera = sensor(rig, numbered(1))
    camera.controls["exposure"].value = 9000
    entry = rig.add("csi", {"device": camera.path})
    rig.start()

    rig.said("capturing")
    assert camera.controls["exposure"].applied == 2495
    entry["source"]["controls"] = {"exposure": 9000}
    rig.reload()
    rig.wait(lambda: camera.controls["exposure"].applied == 9000, "the exposure")
    assert camera.state.streams == 1


def test_what_argus_leaves_behind_is_undone_without_libv4l2(rig):
    camera = sensor(rig, numbered(1, 256, 96), numbered(1, 128, 48), numbered(1))
    camera.controls["bypass_mode"].value, camera.controls["sensor_mode"].value = 1, 2
    loopback = rig.route("csi", {"device": camera.path, "width": 128, "height": 50}, "GREY")
    usb = rig.camera(numbered(1))
    rig.route("usb", {"device": usb.path}, "GREY")
    rig.start()

    assert loopback.read()[0][:3] == ("GREY", 128, 48)
    rig.said("asked for GREY 128x50, but the driver gives GREY 128x48", "csi")
    rig.said("capturing", "usb")
    assert camera.node.library_calls == 0 < usb.node.library_calls


@pytest.mark.parametrize("unit", [1_000_000, 1])
def test_the_rate_is_set_through_the_private_control(rig, unit):
    rate = nodes.control(
        0x9A200B, "Frame Rate", nodes.INTEGER64, 30 * unit, 30 * unit, minimum=2 * unit
    )
    cases = {
        "asked": ({"fps": 15}, 15),
        "unasked": ({}, 30),
        "beyond": ({"fps": 60}, 30),
        "control": ({"controls": {"frame_rate": 10 * unit}}, 10),
    }
    cameras = {}
    for name, (settings, _) in cases.items():
        cameras[name] = sensor(rig, numbered(1), controls={**nodes.IMX219, "frame_rate": rate})
        cameras[name].controls["frame_rate"].value = 15 * unit
        rig.add(name, {"device": cameras[name].path, **settings})
    rig.start()

    for name, (_, fps) in cases.items():
        assert f", {fps} fps," in rig.said("capturing", name)
        assert cameras[name].controls["frame_rate"].applied == fps * unit
    (warning,) = rig.lines("warning")
    assert "asked for 60 fps, but the driver gives 30" in warning


def test_configured_controls_outlast_the_start_of_each_stream(rig):
    camera = sensor(rig, numbered(1))
    controls = {"exposure": 9000, "gain": 170}
    entry = rig.add("csi", {"device": camera.path, "controls": controls})
    rig.start()

    for fps in 30, 20:
        rig.said(f", {fps} fps,")
        assert {name: camera.controls[name].applied for name in controls} == controls
        entry["source"]["fps"] = 20
        rig.reload()
