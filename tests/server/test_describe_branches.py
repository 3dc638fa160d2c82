"""What the API says of chains that branch, and of cameras that read others."""

import cv2
import numpy as np

from server_rig import PATTERN

SMALL = {"op": "resize", "name": "small", "width": 40, "height": 30}


def takes(first, *others):
    return {"from": first, "others": list(others)}


def test_inputs_sizes_and_the_result_follow_the_branches(site):
    cv2.imwrite(str(site.folder / "still.png"), np.zeros((10, 20), np.uint8))
    chain = (
        {"op": "camera", "name": "far", "camera": "back"},
        {"op": "image", "name": "still", "file": site.folder / "still.png"},
        {"op": "tile", "name": "wall", "pictures": ["still", "source", "far"]},
        {"op": "gray", "name": "grey", "from": "far"},
        {"op": "combine", "mode": "or", "from": "source", "other": "source"},
        {"op": "keep", "from": "grey"},
    )
    site.add("front", {"camera": "back", "from": "small"}, chain, result="wall")
    site.add("back", dict(PATTERN), (SMALL, {"op": "invert", "from": "source"}))
    site.serve().await_state("streaming")
    assert site.picture().shape[:2] == (10, 60)

    front, back = site.get("/api/cameras").json
    assert front["step_inputs"] == [
        takes(None),
        takes(None),
        takes(None, "1", "source", "0"),
        takes("0"),
        takes("source", "source"),
        takes("3", "0"),
    ]
    sizes = [(size["width"], size["height"]) for size in front["sizes"]]
    assert sizes == [(160, 120), (20, 10), (60, 10), (160, 120), (40, 30), (160, 120)]
    assert (front["output"]["width"], front["output"]["height"]) == (60, 10)
    assert (front["result"], back["result"]) == ("2", "1")
    assert (front["source"], front["feeder"]) == ("camera", {"camera": "back", "from": "small"})
    assert back["feeder"] is None
    assert front["chain"][2]["columns"] is None


def test_every_view_that_is_not_listed_as_private_has_the_patch(site):
    patch = {"op": "fill", "from": "source", "x": 0, "y": 0, "width": 80, "height": 120}
    chain = (SMALL, patch, {"op": "gray", "from": "small"}, {"op": "gray", "from": "source"})
    site.add("front", {**PATTERN, "pattern": "bars"}, chain, result="source")
    site.add("copy", {"camera": "front", "from": "small"})
    site.serve().await_state("streaming")

    def is_patched(view, camera="front"):
        picture = site.picture(view, camera)
        return picture[:, : picture.shape[1] // 4].max() < 16

    assert site.describe()["private_views"] == ["source", "0"]
    assert not is_patched("source")
    assert all(map(is_patched, ["1", "2", "3", "result"]))
    assert site.describe("copy")["private_views"] == [] and is_patched("source", "copy")
