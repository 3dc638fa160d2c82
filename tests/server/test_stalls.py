"""While a call on a file or a device hangs, all else goes on, and the status names it."""

import os
import signal
import time

import pytest

import nodes
from daemon_pictures import numbered
from server_client import basic
from server_rig import PATTERN, THRESHOLD

ADMIN = "admin:to tune"


class Stall:
    """Steers tests/stall/stall.c."""

    def __init__(self, site):
        self.link = site.folder / "stall"
        fake = nodes.environment(site.build / "tests/fake-device.so", site.folder / "dev")
        self.variables = {
            "LD_PRELOAD": f"{site.build}/tests/stall.so {fake['LD_PRELOAD']}",
            "STALL_LINK": str(self.link),
            "STAND_IN_SWITCHES": str(site.folder),
            "WATCHDOG_USEC": "2000000",
        }

    def begin(self, call, prefix):
        self.link.symlink_to(f"{call} {prefix}")

    def end(self):
        self.link.unlink()


@pytest.fixture
def stall(site):
    site.users(f"tune {ADMIN}\n")
    site.login = basic(ADMIN)
    site.add("front", PATTERN, THRESHOLD)
    return Stall(site)


def serve(site, stall, *arguments):
    site.start(*arguments, **stall.variables)
    site.await_state("streaming")


def assert_all_goes_on(site, hanging):
    site.status(f"{hanging} hangs")
    assert f"{hanging} hangs" in site.get("/api/status").json["hanging"]
    fed, since = site.manager.count("WATCHDOG"), time.time()
    site.watch().until(lambda part: part.time > since)
    assert site.get("/healthz").status == 200
    assert site.tune(0, {"value": 9}).json["chain"][0]["value"] == 9
    site.wait(lambda: site.manager.count("WATCHDOG") > fed, "the watchdog to be fed")


def await_recovery(site):
    site.wait(lambda: site.get("/api/status").json["hanging"] is None, "the call to end")


def test_every_call_on_every_file_hangs_and_sigterm_still_stops_the_cameras(site, stall):
    serve(site, stall)
    stall.begin("any", site.folder)
    site.status(f"checking {site.folder}/users hangs")
    site.process.send_signal(signal.SIGHUP)
    assert_all_goes_on(site, f"reading {site.config}")
    site.stop()
    assert site.lines(": frames: ", "front")


@pytest.mark.parametrize("call, name", [("open", "/users"), ("inotify_add_watch", "")])
def test_a_reload_that_hangs_ends_later(site, stall, call, name):
    serve(site, stall)
    stall.begin(call, f"{site.folder}{name}")
    site.entries[0]["chain"] = ({"op": "threshold", "value": 50},)
    site.save()
    assert_all_goes_on(site, f"reading {site.config}")
    assert site.ask("POST", "/api/revert").status == 200

    stall.end()
    site.wait(lambda: site.describe()["chain"][0]["value"] == 50, "the reload")
    await_recovery(site)


def test_credentials_that_are_a_fifo(site, stall):
    serve(site, stall)
    os.mkfifo(site.folder / "fifo")
    (site.folder / "fifo").replace(site.folder / "users")
    assert_all_goes_on(site, f"reading {site.folder}/users")

    with open(site.folder / "users", "w") as fifo:
        fifo.write(f"tune {ADMIN}\nview new:user\n")
        (site.folder / "users").unlink()
        site.users(f"tune {ADMIN}\nview new:user\n")
    site.said("read the users")
    assert site.get("/healthz", basic("new:user")).status == 200


def test_the_file_of_a_kernel_hangs(site, stall):
    kernel = site.folder / "k.cu"
    kernel.write_text("")
    site.switch("not-ready")
    site.add("back", PATTERN, ({"op": "kernel", "file": "k.cu"},))
    serve(site, stall, "tests/daemon/camchain-stand-in", "auto")

    stall.begin("open", kernel)
    kernel.write_text("//")
    site.status(f"reading {kernel} hangs")
    assert site.tune(0, {"value": 9}).status == site.ask("POST", "/api/save").status == 200
    stall.end()
    await_recovery(site)


@pytest.mark.parametrize("later, unsaved", [(9, True), (127, True), (3, False)])
def test_a_save_that_hangs_writes_what_it_was_asked_to(site, stall, later, unsaved):
    serve(site, stall)
    site.tune(0, {"value": 3})
    stall.begin("fsync", site.folder)
    saving = site.connect().send("POST", "/api/save", b"", site.login)
    assert_all_goes_on(site, f"saving {site.config}")
    site.tune(0, {"value": later})

    stall.end()
    assert saving.answer().json["unsaved"] == unsaved
    assert "value = 3;" in site.config.read_text()
    assert site.describe()["chain"][0]["value"] == later
    site.ask("POST", "/api/revert")
    assert site.describe()["chain"][0]["value"] == 3 and not site.lines("reloaded")


def test_the_node_of_a_device_hangs(site, stall):
    camera = site.camera(numbered(1), controls=nodes.WEBCAM)
    site.add("back", {"device": camera.path})
    serve(site, stall)
    site.await_state("streaming", "back")
    stall.begin("access", camera.path)
    slow = site.connect()
    slow.send("PATCH", "/api/cameras/back/controls", b'{"brightness": 5}', site.login)
    assert_all_goes_on(site, f"asking {camera.path} for its controls")
    stall.end()
    assert slow.answer().status == 200


def test_opening_a_back_end_hangs(site, stall):
    site.settings["backend"] = "cpu"
    serve(site, stall, "tests/daemon/camchain-stand-in", None)
    site.switch("slow-driver")
    site.settings["backend"] = "cuda"
    site.save()
    assert_all_goes_on(site, "opening the back end")
    site.switch("slow-driver", False)
    site.said("back end cuda")


def test_a_late_gpu_hangs(site, stall):
    site.switch("not-ready")
    serve(site, stall, "tests/daemon/camchain-stand-in", "auto")
    site.switch("slow-driver")
    site.switch("not-ready", False)
    assert_all_goes_on(site, "opening the GPU")
    site.switch("slow-driver", False)
    site.said("back end cuda")


def test_a_snapshot_that_hangs_holds_up_neither_its_camera_nor_a_change(site, stall):
    (site.folder / "mount").mkdir()
    entry = site.entries[0]
    entry["snapshot"] = {"file": site.folder / "mount/latest.png", "interval": 0.1}
    serve(site, stall)
    stall.begin("any", site.folder / "mount")
    time.sleep(0.3)

    entry["chain"] += ({"op": "fill", "x": 0, "y": 0, "width": 8, "height": 8},)
    entry["snapshot"]["file"] = moved = site.folder / "latest.png"
    site.reload()
    site.wait(moved.exists, "the snapshot in its new place")
    site.await_state("streaming")
    stall.end()
