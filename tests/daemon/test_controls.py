"""Camera controls: at the start, after a replug, and when the config changes."""

import errno

import pytest

import nodes
from daemon_pictures import numbered
from daemon_rig import config_text
from nodes import control

LOWEST, HIGHEST = -(2**63), 2**63 - 1

CONTROLS = {
    **nodes.WEBCAM,
    "horizontal_flip": control(0x980914, "Horizontal Flip", nodes.BOOLEAN, flags=nodes.GRABBED),
    "3a_lock": control(0x9A091B, "3A Lock", nodes.BITMASK, maximum=0x80000005),
    "wide": control(0x9A2001, "Wide", nodes.INTEGER64, minimum=LOWEST, maximum=HIGHEST),
    "coarse": control(0x9A2002, "Coarse", maximum=100, grain=8),
    "temperature": control(0x9A2003, "Temperature", maximum=100, flags=nodes.READ_ONLY),
    "trigger": control(0x9A2004, "Trigger", nodes.BUTTON),
    "drifting": control(0x9A2005, "Drifting", flags=nodes.VOLATILE),
    "forced": control(0x9A2006, "Forced", flags=nodes.VOLATILE | nodes.EXECUTE_ON_WRITE),
}
MANUAL = {"exposure_time_absolute": 300, "auto_exposure": "Manual Mode"}

# What a config asks for, and what it is told.
MISTAKES = [
    ({"brigthness": 1}, 'unknown control "brigthness" (did you mean "brightness"?); use bright'),
    ({"brightness": 65}, "brightness is 65, but must be -64..64"),
    ({"brightness": 2**32 + 1}, "brightness is 4294967297, but must be -64..64"),
    ({"brightness": True}, "brightness is true, but must be -64..64"),
    ({"brightness": "1"}, 'brightness is the text "1", but must be -64..64'),
    ({"white_balance_temperature": 4650}, "must be 2800..6500 in steps of 100"),
    ({"white_balance_automatic": 2}, "must be true or false"),
    ({"auto_exposure": 2}, 'must be one of "Manual Mode" (1), "Aperture Priority Mode" (3)'),
    ({"auto_exposure": True}, "auto_exposure is true, but must be one of"),
    ({"auto_exposure": "off"}, 'auto_exposure is the text "off", but must be one of'),
    ({"3a_lock": 2}, "must be any of the bits 0x80000005"),
    ({"temperature": 20}, "temperature is read-only"),
    ({"trigger": 1}, "trigger is a button"),
]


class Bench:
    """One running camera whose controls a test edits."""

    def __init__(self, rig, controls, **present):
        self.rig = rig
        self.camera = rig.camera(numbered(1), controls=CONTROLS)
        for name, value in present.items():
            self.camera.controls[name].value = value
        self.source = {"device": self.camera.path, "controls": controls}
        self.loopback = rig.route("front", self.source, "GREY")
        rig.start()
        rig.said("capturing", "front")

    def save(self, controls):
        """Puts the controls on line 3 of the config."""
        self.source["controls"] = controls
        text = config_text(tuple(self.rig.entries)).replace("controls =", "\ncontrols =")
        self.rig.save(f"cameras = {text};\n")

    def edit(self, controls, expected):
        """Saves the controls, and expects the camera to get exactly these, in this order."""
        self.camera.control_writes()
        self.save(controls)
        self.rig.wait(
            lambda: self.camera.state.n_control_writes >= len(expected), "controls to be set"
        )
        self.loopback.read(2)
        assert self.camera.control_writes() == expected


def test_every_kind_of_value_arrives_with_modes_first_and_again_after_a_replug(rig):
    bench = Bench(
        rig,
        {
            "exposure_time_absolute": 300,
            "white_balance_temperature": 3000.0,
            "wide": HIGHEST - 1,
            "3a_lock": 0x80000001,
            "brightness": -64,
            "power_line_frequency": 2,
            "white_balance_automatic": False,
            "auto_exposure": "manual mode",
        },
    )
    expected = [
        ("white_balance_automatic", 0),
        ("auto_exposure", 1),
        ("power_line_frequency", 2),
        ("exposure_time_absolute", 300),
        ("white_balance_temperature", 3000),
        ("wide", HIGHEST - 1),
        ("3a_lock", 0x80000001),
        ("brightness", -64),
    ]
    assert bench.camera.control_writes() == expected
    assert not rig.lines("control")

    bench.camera.unplug()
    rig.said("the camera is disconnected")
    bench.camera.plug()
    rig.wait(lambda: bench.camera.state.streams == 2, "the second stream")
    assert bench.camera.control_writes() == expected


def test_no_bit_of_a_wide_value_is_lost(rig):
    bench = Bench(rig, {})
    for value in LOWEST, HIGHEST, 2**32 + 5, 2**53 - 1, 2**53, 2**53 + 1, -(2**53) - 1:
        bench.edit({"wide": value}, [("wide", value)])

    for text, value in ("0x7ffffffffffffffdL", HIGHEST - 2), ("-9007199254740995L", -(2**53) - 3):
        start, _, rest = rig.config.read_text().partition("wide = ")
        rig.save(f"{start}wide = {text}{rest[rest.index(';'):]}")
        rig.wait(lambda: bench.camera.controls["wide"].value == value, f"wide to be {text}")


def test_an_edit_sets_only_what_changed_while_the_camera_streams(rig):
    bench = Bench(rig, {"brightness": 5, "power_line_frequency": "60 Hz"})
    kept = {"power_line_frequency": "60 Hz"}

    bench.edit({**kept, "brightness": 6}, [("brightness", 6)])
    bench.edit(kept, [("brightness", 0)])
    bench.edit({**kept, **MANUAL}, [("auto_exposure", 1), ("exposure_time_absolute", 300)])
    bench.edit(kept, [("exposure_time_absolute", 157), ("auto_exposure", 3)])
    assert bench.camera.state.streams == 1
    assert not rig.lines("control")


def test_a_removed_control_returns_to_what_it_was(rig):
    # The last is as an earlier run of the daemon would have left it.
    wanted = {"brightness": 5, "wide": 6, "coarse": 8}
    bench = Bench(rig, wanted, brightness=-3, wide=40, coarse=8)

    bench.edit({**wanted, "brightness": 7}, [("brightness", 7)])
    bench.edit({"wide": 6}, [("brightness", -3), ("coarse", 0)])
    bench.camera.controls["brightness"].value = 20
    bench.edit({"wide": 6, "brightness": 1}, [("brightness", 1)])
    bench.edit({"wide": 6}, [("brightness", 20)])

    bench.source["fps"] = 15
    bench.edit({}, [("wide", 40)])
    assert bench.camera.state.streams == 2


@pytest.mark.parametrize("same_camera", [True, False])
def test_a_control_that_is_removed_as_the_source_changes(rig, same_camera):
    bench = Bench(rig, {"brightness": 5, **MANUAL})
    camera = bench.camera if same_camera else rig.camera(numbered(1), controls=CONTROLS)
    camera.controls["brightness"].value = 5
    streams = camera.state.streams

    bench.source.update(device=camera.path, fps=15)
    bench.save({"wide": 7})
    rig.wait(lambda: camera.state.streams > streams, "the new stream")
    names = ("brightness", "exposure_time_absolute", "auto_exposure", "wide")
    assert [camera.controls[name].value for name in names] == [0 if same_camera else 5, 157, 3, 7]


def test_an_inactive_value_is_named_and_set_once_its_mode_allows(rig):
    bench = Bench(rig, {"exposure_time_absolute": 300})
    rig.said('exposure_time_absolute has no effect while auto_exposure is "Aperture Priority Mode"')
    bench.edit(MANUAL, [("auto_exposure", 1), ("exposure_time_absolute", 300)])


def test_what_the_driver_does_not_take_is_a_warning(rig):
    bench = Bench(rig, {"coarse": 21, "horizontal_flip": True, "drifting": 1, "forced": 1})
    warning = rig.said("asked for coarse = 21, but the driver gives 16", "front")
    assert "the control drifting has no effect" in warning and "forced" not in warning
    assert bench.camera.controls["horizontal_flip"].value == 1

    bench.save({"horizontal_flip": False})
    assert "coarse" not in rig.said("line 3: the control horizontal_flip cannot change while")

    bench.camera.fail("S_EXT_CTRLS", errno.EIO)
    bench.save({"horizontal_flip": False, "brightness": 1})
    rig.said("cannot set the control brightness: Input/output error", "front")
    bench.loopback.read()
    assert bench.camera.state.streams == 1


def test_a_mistake_at_the_start_is_a_warning_and_sets_nothing(rig):
    cameras = [rig.camera(numbered(1), controls=CONTROLS) for _ in MISTAKES]
    for index, (controls, _) in enumerate(MISTAKES):
        rig.add(f"c{index}", {"device": cameras[index].path, "controls": {**controls, "wide": 7}})
    rig.add("bare", {"device": rig.camera(numbered(1)).path, "controls": {"gain": 1}})
    rig.start()

    for index, (_, message) in enumerate(MISTAKES):
        assert f"line {index + 2}: " in rig.said(message, f"c{index}")
        rig.said("capturing", f"c{index}")
        assert cameras[index].control_writes() == [("wide", 7)]
    rig.said("this camera has no controls; remove gain", "bare")


def test_a_mistake_in_an_edit_refuses_the_whole_file(rig):
    bench = Bench(rig, {})
    for controls, message in MISTAKES:
        bench.save({"wide": 7, **controls})
        assert f"{rig.config}:3: " in rig.said(message)
    bench.edit({"wide": 8}, [("wide", 8)])


def test_an_edit_is_taken_on_trust_while_the_camera_is_away(rig):
    bench = Bench(rig, {})
    bench.camera.unplug()
    rig.said("the camera is disconnected")
    bench.save({"brightness": 9, "sharpness": 1})
    rig.said("reloaded")

    bench.camera.plug()
    rig.said('unknown control "sharpness"', "front")
    assert bench.camera.control_writes() == [("brightness", 9)]


@pytest.mark.parametrize("call", ["S_FMT", "REQBUFS"])
def test_the_controls_of_a_camera_in_another_programs_hands_are_left_alone(rig, call):
    camera = rig.camera(numbered(1), controls=CONTROLS)
    camera.fail(call, errno.EBUSY)
    rig.add("front", {"device": camera.path, "controls": {**MANUAL, "brightness": 1}})
    rig.start()

    rig.said("the camera is busy")
    assert camera.control_writes() == []


def test_a_camera_that_leaves_the_config_gets_its_earlier_controls(rig):
    webcam = rig.camera(numbered(1), controls=CONTROLS)
    webcam.controls["brightness"].value = 5
    modes = numbered(1, 128, 48), numbered(1)
    sensor = rig.camera(*modes, driver="tegra-video", controls=nodes.IMX219)
    rig.add("stays", {"device": rig.camera(numbered(1)).path})
    controls = {"brightness": 9, "horizontal_flip": True, **MANUAL}
    rig.add("webcam", {"device": webcam.path, "controls": controls})
    rig.add("csi", {"device": sensor.path, "controls": {"sensor_mode": 1}})
    rig.start()
    rig.said("capturing", "webcam")
    rig.said("capturing", "csi")

    del rig.entries[1:]
    rig.reload()
    rig.said("frames:", "webcam")
    rig.said("frames:", "csi")
    assert [webcam.controls[name].value for name in controls] == [5, 0, 157, 3]
    assert (sensor.controls["sensor_mode"].value, sensor.state.mode) == (0, 0)
    assert not rig.lines("warning")
