"""A viewer's own width and quality, and the addresses of mjpg-streamer."""

import cv2
import numpy as np
import pytest

import jpegs
from daemon_pictures import mode, photo
from nodes import Mode
from server_client import basic, decode
from server_rig import PATTERN

SNAPSHOT = "/cameras/front/snapshot.jpg"
FILL = {"op": "fill", "x": 16, "y": 16, "width": 64, "height": 32}


def snapshot(site, query):
    answer = site.get(f"{SNAPSHOT}?{query}")
    assert answer.status == 200, answer.body
    return answer.body


def first_quantiser(jpeg):
    return jpeg[jpeg.index(b"\xff\xdb") + 5]


def test_each_viewer_gets_its_own_width_and_quality(site):
    site.add("front", {"device": site.camera(mode("BGR3", photo())).path}, ({"op": "invert"},))
    site.serve().await_state("streaming")
    # The narrow one comes first, so that the next finds an output of its view that is not its own.
    wanted = {
        "view=source&width=80&quality=95": (80, 2),
        "view=source": (160, 6),
        "width=40": (40, 6),
        "width=40&quality=50": (40, 16),
        "quality=50": (160, 16),
        "": (160, 6),
    }
    viewers = []
    for query, (width, quantiser) in wanted.items():
        viewers.append(site.watch(query))
        for jpeg in viewers[-1].part().data, snapshot(site, query):
            assert decode(jpeg).shape == (width * 3 // 4, width, 3)
            assert first_quantiser(jpeg) == quantiser

    for viewer, (width, _) in zip(viewers, wanted.values()):
        assert {part.picture.shape[1] for part in viewer.fresh_parts(4)} == {width}
    shrunk = cv2.resize(photo(), (80, 60), interpolation=cv2.INTER_AREA)
    assert cv2.PSNR(viewers[0].part().picture, shrunk) > 28


def test_no_width_passes_the_configs_or_the_pictures(site):
    front = site.add("front", PATTERN)
    viewer = site.serve().watch("width=8192")
    assert viewer.part().picture.shape[:2] == (120, 160)

    for bound, shape in ({"width": 64}, (48, 64)), ({"height": 24}, (24, 32)):
        front["stream"] = bound
        site.reload()
        viewer.until(lambda part: part.picture.shape[:2] == shape)
        assert decode(snapshot(site, "width=100")).shape[:2] == shape


def test_a_cameras_own_jpeg_goes_only_to_those_who_ask_for_no_other(site):
    own = jpegs.encode(jpegs.scene())
    camera = site.camera(Mode("MJPG", 160, 120, [own]))
    site.add("front", {"device": camera.path, "format": "MJPG"})
    site.serve().await_state("streaming")

    assert first_quantiser(snapshot(site, "quality=50")) == 16
    small = decode(snapshot(site, "width=80"))
    assert cv2.PSNR(small, cv2.resize(decode(own), (80, 60), interpolation=cv2.INTER_AREA)) > 24
    assert site.jpeg() == own


def test_variants_are_limited_in_number_and_new_widths_in_rate(site):
    site.serve()
    viewers = [site.watch(f"quality={quality}") for quality in range(10, 14)]
    site.get(f"{SNAPSHOT}?width=32").refused(503, "at most 4 pictures")
    assert snapshot(site, "quality=10") and site.jpeg() and site.jpeg("source")

    viewers[0].close()
    site.await_viewers(3)
    width = 32
    while (answer := site.get(f"{SNAPSHOT}?width={width}")).status == 200:
        assert decode(answer.body).shape[1] == width < 100
        width += 2
        site.await_viewers(3)
    answer.refused(503, "too many different widths")
    assert width >= 32 + 2 * 12
    assert snapshot(site, f"width={width - 2}") and snapshot(site, "quality=99")


@pytest.mark.parametrize("name, limits", [("width", "16..8192"), ("quality", "1..100")])
def test_a_bad_width_or_quality_is_refused(site, name, limits):
    site.serve()
    for value in "0", "-20", "", "20px", "20.5", "8193", "4294967316", "9" * 30:
        for route in SNAPSHOT + "?", "/cameras/front/stream.mjpg?", "/?action=stream&":
            site.get(f"{route}{name}={value}").refused(400, limits)


def test_mjpg_streamers_addresses_give_the_cameras_in_their_order(site):
    site.add("front", PATTERN)
    site.add("back", {**PATTERN, "width": 64, "height": 48})
    site.serve().await_state("streaming", "back")

    for suffix, width in ("", 160), ("_0&1700000000", 160), ("_1?17", 64), ("_1&width=32", 32):
        answer = site.get(f"/?action=snapshot{suffix}")
        assert (answer.headers["Content-Type"], decode(answer.body).shape[1]) == (
            "image/jpeg",
            width,
        )
        stream = site.connect().send("GET", f"/?action=stream{suffix}").begin()
        assert stream.part().picture.shape[1] == width

    site.get("/?action=stream_2").refused(404, "the config has 2")
    for action in "command", "", "streams", "stream_", "stream_-1", "snapshot_front":
        site.get(f"/?action={action}").refused(400, "stream or snapshot")


def test_actions_and_variants_keep_the_rules_of_access_and_privacy(site):
    white = np.full((120, 160, 3), 255, np.uint8)
    site.add("front", {"device": site.camera(mode("GREY", white)).path}, (FILL,))
    site.users("view guest:a\n")
    site.serve()
    for action in "stream", "snapshot":
        site.get(f"/?action={action}").refused(401)
        query = f"/?action={action}&view=source&width=80"
        site.get(query, basic("guest:a")).refused(403, "privacy patch")

    picture = decode(site.get("/?action=snapshot&width=80", basic("guest:a")).body)
    assert picture[8:24, 8:40].max() < 10 and picture[40:].min() > 245


def test_a_build_without_gstreamer_says_what_video_needs(site):
    site.add("front", PATTERN)
    site.start_stand_in("cpu")
    site.get("/cameras/front/stream.mp4").refused(503, "needs GStreamer")
    assert site.get("/api/status").json["video"] is False
    site.await_state("streaming")
