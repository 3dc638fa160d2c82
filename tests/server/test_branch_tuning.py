"""Polygons, tiles and picture files change while the camera runs."""

import cv2
import numpy as np

from nodes import Mode


def serve(site, *steps):
    """Returns a function that gives the loopback's picture."""
    camera = site.camera(Mode("GREY", 64, 48, [bytes([200]) * (64 * 48)]))
    loopback = site.route("front", {"device": camera.path}, "GREY", steps)
    site.serve()

    def picture():
        written = loopback.read()[0]
        return np.frombuffer(written.data, np.uint8).reshape(written.height, written.width)

    return picture


def test_points_are_tuned(site):
    picture = serve(site, {"op": "region", "points": [[0, 0], [20, 0], [0, 20]]})
    points = [[63, 47], [40, 47], [63, -5]]
    assert site.tune(0, {"points": points}).status == 200
    assert site.describe()["chain"][0]["points"] == points
    site.wait(lambda: picture()[[0, 47], [0, 63]].tolist() == [0, 200], "the new region")
    site.tune(0, {"points": points[:2]}).refused(400, "3..32 points")


def test_pictures_are_tuned(site):
    tile = {"op": "tile", "pictures": ["source", "dark"]}
    picture = serve(site, {"op": "invert", "name": "dark"}, tile)
    assert site.tune(1, {"pictures": ["dark", "source"]}).status == 200
    assert site.describe()["chain"][1]["pictures"] == ["dark", "source"]
    site.wait(lambda: picture()[0, [0, -1]].tolist() == [55, 200], "the swapped cells")
    site.tune(1, {"pictures": ["light"]}).refused(400, "light")


def test_an_image_follows_its_file_and_outlasts_a_bad_one(site):
    path = site.folder / "dark.png"
    cv2.imwrite(str(path), np.full((48, 64), 10, np.uint8))
    subtract = {"op": "combine", "from": "source", "mode": "subtract", "other": "dark"}
    picture = serve(site, {"op": "image", "name": "dark", "file": path}, subtract)
    site.wait(lambda: (picture() == 190).all(), "the first image")
    site.tune(0, {"file": "other.png"}).refused(400, "only in the config file")

    cv2.imwrite(str(path), np.full((4, 6), 50, np.uint8))
    site.wait(lambda: "6x4" in (site.describe()["problem"] or ""), "the cause")
    assert (picture() == 190).all()

    cv2.imwrite(str(path), np.full((48, 64), 20, np.uint8))
    site.wait(lambda: (picture() == 180).all(), "the next image")
