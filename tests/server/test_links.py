"""Cameras that read other cameras, through reloads, faults and rests."""

import errno

import cv2
import numpy as np
import pytest

import nodes
from daemon_pictures import assert_shows, grey, is_filler, mode, number_of, numbered, photo, unpack
from server_client import decode

INVERT = {"op": "invert"}
FILL = {"op": "fill", "x": 16, "y": 8, "width": 32, "height": 16}


def beside(camera, **link):
    """A chain that shows that camera's picture to the right of the source's."""
    other = {"op": "camera", "name": "other", "camera": camera, "tolerance": 5, **link}
    return other, {"op": "tile", "pictures": ["source", "other"]}


def newest(loopback):
    return unpack(*loopback.read()[0])


def await_picture(site, loopback, picture):
    site.wait(lambda: np.array_equal(newest(loopback), picture), "the right picture")


def as_bgr(picture):
    return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)


def feeder(site, *modes, chain=(), name="front", **settings):
    camera = site.camera(*modes or [mode("BGR3", photo())], controls=nodes.WEBCAM)
    site.add(name, {"device": camera.path}, chain, **settings)
    return camera


def test_one_device_feeds_several_chains(site):
    camera = feeder(site, chain=({"op": "gray", "name": "plain"}, INVERT))
    result = site.route("result", {"camera": "front"}, "BGR3")
    source = site.route("source", {"camera": "front", "from": "source"}, "BGR3", (INVERT,))
    step = site.route("step", {"camera": "front", "from": "plain"}, "BGR3")
    third = site.route("third", {"camera": "source"}, "BGR3", (INVERT,))
    site.serve()

    assert_shows(result, as_bgr(255 - grey(photo())))
    assert_shows(source, 255 - photo())
    assert_shows(step, as_bgr(grey(photo())))
    assert_shows(third, photo())
    assert camera.state.streams == 1


def test_every_frame_comes_with_its_capture_time(site):
    camera = site.camera(numbered(50), frames_left=0, fps=200)
    site.add("front", {"device": camera.path, "timeout": "never"})
    loopback = site.route("copy", {"camera": "front"}, "GREY")
    site.serve().wait(lambda: camera.state.streaming, "the stream")

    for number in range(20):
        loopback.record(1)
        camera.state.frames_left = 1
        assert number_of(*loopback.recorded()) == number

    times = [site.get(f"/cameras/{name}/results.json").json["time"] for name in ("front", "copy")]
    assert times[0] == pytest.approx(times[1], abs=1e-4)


def test_a_feeder_that_is_away_is_named_down_the_line(site):
    camera = feeder(site)
    site.add("middle", {"camera": "front"})
    loopback = site.route("last", {"camera": "middle"}, "BGR3")
    site.serve()
    assert_shows(loopback, photo())

    camera.unplug()
    for name, feeding in ("middle", "front"), ("last", "middle"):
        site.await_state("no signal", name)
        assert f"camera {feeding}, which feeds" in site.describe(name)["problem"]
    assert is_filler(unpack(*loopback.read_filler()))

    camera.plug()
    assert_shows(loopback, photo())
    site.await_state("streaming", "last")
    assert site.get("/healthz").status == 200


def test_a_feeder_that_hangs_counts_as_away(site):
    camera = feeder(site)
    site.add("copy", {"camera": "front"})
    site.serve().await_state("streaming", "copy")

    camera.hang("DQBUF")
    site.await_state("no signal", "copy")
    camera.mend()
    site.await_state("streaming", "copy")


def test_a_camera_step_shows_the_card_while_its_camera_is_away(site):
    feeder(site)
    mono = feeder(site, mode("GREY", photo("coffee")), name="mono")
    chain = beside("mono", tolerance=0.2)
    loopback = site.route("both", {"camera": "front"}, "BGR3", chain)
    site.serve()
    both = np.hstack([photo(), as_bgr(grey(photo("coffee")))])
    await_picture(site, loopback, both)

    mono.unplug()
    site.await_state("degraded", "both")
    assert "camera mono has no signal" in site.describe("both")["problem"]
    left, right = np.hsplit(newest(loopback), 2)
    assert (left == photo()).all() and is_filler(right)

    mono.plug()
    await_picture(site, loopback, both)
    site.await_state("streaming", "both")


def test_two_devices_of_unknown_size_are_combined(site):
    feeder(site, mode("BGR3", photo("coffee")), name="back")
    camera = site.camera(mode("BGR3", photo()))
    other, _ = beside("back")
    chain = other, {"op": "combine", "from": "source", "mode": "absdiff", "other": "other"}
    loopback = site.route("front", {"device": camera.path}, "BGR3", chain)
    site.serve()

    await_picture(site, loopback, cv2.absdiff(photo(), photo("coffee")))
    assert not site.lines("error")


def test_a_consumer_follows_its_feeders_size_and_name(site):
    feeder(site)
    loopback = site.route("copy", {"camera": "front"}, "BGR3")
    site.serve()
    assert_shows(loopback, photo())

    site.entries[0]["chain"] = ({"op": "crop", "x": 0, "y": 0, "width": 64, "height": 32},)
    site.reload()
    await_picture(site, loopback, photo()[:32, :64])

    site.entries[0].update(name="door", chain=(INVERT,))
    site.entries[1]["source"]["camera"] = "door"
    site.reload()
    await_picture(site, loopback, 255 - photo())
    assert site.devices[0].state.streams == 1


def test_a_link_follows_its_step_when_another_is_put_before_it(site):
    named = {"op": "gray", "name": "plain", "from": "source"}
    feeder(site, chain=(named,))
    loopback = site.route("copy", {"camera": "front", "from": "plain"}, "BGR3")
    site.serve()
    assert_shows(loopback, as_bgr(grey(photo())))
    viewer = site.watch("view=0")

    site.entries[0]["chain"] = (INVERT, named, {**INVERT, "from": "source"})
    site.reload()
    site.wait(lambda: site.picture().ndim == 3, "the new chain")
    assert_shows(loopback, as_bgr(grey(photo())))
    assert all(decode(viewer.part().data).ndim == 2 for _ in range(10))


def test_a_change_that_a_consumer_cannot_take_is_refused(site):
    feeder(site, chain=({"op": "resize", "width": 100, "height": 100},))
    crop = {"op": "crop", "x": 0, "y": 0, "width": 80, "height": 8}
    site.add("copy", {"camera": "front"}, (crop,))
    site.serve().await_state("streaming", "copy")

    site.tune(0, {"width": 50}).refused(400, "the picture is 50x100 here")
    assert site.picture(camera="copy").shape[:2] == (8, 80)


def test_on_demand_follows_the_links(site):
    cameras = [feeder(site, name=name, on_demand=True) for name in ("front", "back")]
    site.add("middle", {"camera": "front"}, on_demand=True)
    site.add("both", {"camera": "middle"}, beside("back"), on_demand=True)
    site.serve()

    def await_rest():
        for name in "both", "middle", "back", "front":
            site.await_state("resting", name)
        assert not any(camera.state.streaming for camera in cameras)

    await_rest()
    viewer = site.watch(camera="both")
    for name in "front", "back", "middle", "both":
        site.await_state("streaming", name)
    viewer.close()
    await_rest()
    site.assert_idle()

    cameras[0].unplug()
    site.await_state("no signal", "both")
    cameras[0].plug()
    await_rest()


def test_a_new_patch_holds_for_the_next_frame_of_every_consumer(site):
    feeder(site, mode("GREY", np.full((48, 64, 3), 200, np.uint8)))
    site.add("middle", {"camera": "front", "from": "source"})
    file = site.folder / "last.png"
    loopback = site.route("last", {"camera": "middle"}, "GREY", beside("front"))
    site.entries[-1]["snapshot"] = {"file": file, "interval": 3600}
    site.serve()
    await_picture(site, loopback, np.full((48, 128, 3), 200))
    site.wait(file.exists, "the snapshot")

    def shows_secret(picture):
        return (picture[16, [32, 96]] == 200).any()

    site.entries[0]["chain"] = (FILL,)
    site.reload()
    assert not any(shows_secret(unpack(*written)) for written in loopback.read(20))
    site.wait(lambda: not shows_secret(cv2.imread(str(file))), "a patched snapshot")


def test_a_consumers_patch_is_bound_to_its_feeders_size(site):
    camera = feeder(site, numbered(1))
    site.add("copy", {"camera": "front"}, (FILL,))
    site.serve().await_state("streaming", "copy")

    camera.unplug()
    site.await_state("no signal")
    camera.offer(numbered(1, 128, 96))
    camera.plug()
    site.wait(
        lambda: "camera front now gives 128x96" in (site.describe("copy")["problem"] or ""),
        "the refusal",
    )
    assert site.get("/cameras/copy/snapshot.jpg").status == 503


def test_a_consumer_that_fails_does_not_disturb_its_feeder(site):
    camera = feeder(site)
    loopback = site.route("copy", {"camera": "front"}, "BGR3")
    site.serve()
    assert_shows(loopback, photo())

    loopback.fail("write", errno.EIO)
    site.await_state("degraded", "copy")
    site.entries.pop()
    site.reload()
    assert site.describe()["state"] == "streaming" and camera.state.streams == 1
