"""The controls of a Jetson's sensor, over HTTP."""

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
            site.wait(lambda: camera.knobs[name].applied == applied, f"{name} to be {applied}")
        site.tune("controls", {name: highest + 2}).refused(400, f"..{highest}")
