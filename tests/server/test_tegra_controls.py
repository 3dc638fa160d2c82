"""A Jetson's sensor, over HTTP."""

import numpy as np

import nodes
from daemon_pictures import numbered


def test_the_listed_and_the_advertised_maximum_reach_the_sensor(site):
    camera = site.camera(numbered(1), driver="tegra-video", controls=nodes.IMX219)
    site.add("front", {"device": camera.path})
    site.serve().said("capturing")
    listed = {control["name"]: control for control in site.get("/api/cameras/front/controls").json}

    for name, highest in ("gain", 170), ("exposure", 683709):
        assert listed[name]["max"] == highest
        for value, applied in (highest, highest), (20, 20), (highest + 1, highest):
            assert site.tune("controls", {name: value}).status == 200
            site.wait(lambda: camera.controls[name].applied == applied, f"{name} to be {applied}")
        site.tune("controls", {name: highest + 2}).refused(400, f"..{highest}")


def test_a_revert_brings_the_earlier_mode_back(site):
    modes = numbered(1, 256, 96), numbered(1, 128, 48), numbered(1, 64, 48)
    camera = site.camera(*modes, driver="tegra-video", controls=nodes.IMX219)
    site.add("front", {"device": camera.path})
    site.serve().await_state("streaming")

    for mode in 1, 2:
        assert site.tune("controls", {"sensor_mode": mode}).status == 200
        site.said(f"GREY {modes[mode].width}x48")
    assert site.ask("POST", "/api/revert").status == 200
    site.wait(lambda: (site.describe()["input"] or {}).get("width") == 256, "the first mode")
    assert camera.controls["sensor_mode"].value == 0


def test_a_problem_with_the_shift_ends_when_frames_fit_again(site):
    frames = [np.full((48, 64), word, "<u2") for word in [0x1235] * 40 + [401] * 400]
    camera = site.camera(nodes.Mode("Y10", 64, 48, frames), frames_left=40, fps=200)
    site.add("front", {"device": camera.path, "timeout": "never"})
    site.serve()

    site.wait(lambda: "do not fit" in (site.describe()["problem"] or ""), "the problem")
    camera.state.frames_left = 300
    site.wait(lambda: not site.describe()["problem"], "its end")
    assert len(site.lines("warning")) == 1
