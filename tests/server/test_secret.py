"""From the moment that a privacy patch is accepted, nothing that leaves depends on what it covers.

The camera repeats frames that differ only in the secret. So each output must be the same for all
of them, and what `process` makes of yet another secret.
"""

import json
import random
import time

import cv2
import numpy as np
import pytest

from daemon_pictures import is_filler, mode, unpack
from daemon_rig import BACKEND
from nodes import Mode
from secret_chains import HEIGHT, WIDTH, Chain, scene
from server_client import basic

N_SECRETS = 3
N_FRAMES = 2 * N_SECRETS
VIEWER, TUNER = basic("guest:a"), basic("admin:b")
WAYS = "reload", "move", "toggle", "replug", "another source"


def found_in(line):
    """Without what differs from frame to frame in any case, such as the plug-in's count."""
    return {key: value for key, value in line.items() if key.startswith(("blobs", "points"))}


class Scenario:
    def __init__(self, site, camchain):
        self.site, self.camchain = site, camchain
        self.plugin = site.build / "tests/plugin/step.so"
        clip = mode("BGR3", *map(scene, range(N_SECRETS)))
        self.cameras = [site.camera(clip, fps=100) for _ in range(2)]
        self.loopback = site.route("front", {"device": self.cameras[0].path}, "BGR3")
        self.entry = site.entries[-1]

        # Its picture is that of `front`, plus 1.
        black = site.camera(Mode("GREY", WIDTH, HEIGHT, [bytes(WIDTH * HEIGHT)]), fps=100)
        step = {"op": "plugin", "file": self.plugin, "with": "front", "tolerance": 5}
        self.second = site.route("second", {"device": black.path}, "GREY", (step,))

        site.users("view guest:a\ntune admin:b\n")
        site.login = TUNER
        site.start() if BACKEND == "cuda" else site.start_stand_in()

    def expose(self, steps):
        """Runs a chain that shows the secret."""
        self.entry["chain"] = steps
        self.entry.pop("snapshot", None)
        self.site.reload()
        assert self.site.get("/api/status").json["rejected"] is None, self.site.text()
        for view in "source", "result":
            self.site.jpeg(view)
        self.loopback.read(3)

    def hide(self, chain, way, snapshot):
        self.entry["chain"] = patched = chain.with_fill()
        fill = patched[chain.fill]
        if way == "replug":
            self.cameras[0].unplug()
            self.site.await_state("no signal")
        if way == "another source":
            self.cameras.reverse()
            self.entry["source"] = {"device": self.cameras[0].path}

        if way in ("move", "toggle"):
            changes = {"x": fill["x"], "y": fill["y"], "private": True}
            assert self.site.tune(chain.fill, changes).status == 200
        else:
            self.entry["snapshot"] = {"file": snapshot, "interval": 1000}
            self.site.reload()

    def expected(self):
        config, source, result, lines = (
            self.site.folder / name for name in ("unseen.conf", "in.png", "out.ppm", "lines")
        )
        config.write_text(self.site.text())
        cv2.imwrite(str(source), scene(N_SECRETS))
        options = "-c", config, "--backend", "cpu", "--results", lines
        done = self.camchain("process", *options, source, result)
        assert done.returncode == 0, done.stderr
        return cv2.imread(str(result)), found_in(json.loads(lines.read_text()))

    def play(self, chain, way, snapshot):
        site = self.site
        before = {"move": chain.with_fill(x=0, y=0), "toggle": chain.with_fill(private=False)}
        self.expose(before.get(way, chain.without_fill()))
        site.login = VIEWER
        viewer, events = site.watch(), site.watch(route="results")
        site.login = TUNER

        site.switch("slow-compile")
        self.hide(chain, way, snapshot)
        accepted = time.time()
        self.loopback.record(N_FRAMES)
        self.second.record(4 * N_FRAMES)
        if way == "replug":
            self.cameras[0].plug()
            site.hang_up()
        time.sleep(0.1)
        site.switch("slow-compile", False)

        picture, found = self.expected()
        for written in self.loopback.recorded():
            assert np.array_equal(unpack(*written), picture), "the loopback"
        passed_on = {written.data for written in self.second.recorded() + self.second.read(6)}
        assert len(passed_on - {b"\1" * WIDTH * HEIGHT}) <= 1, "another camera"
        self.check_pictures(viewer, accepted)
        self.check_results(events, accepted, found)
        if "snapshot" in self.entry:
            site.wait(lambda: snapshot.exists() and self.is_frame(snapshot), "the snapshot")
            assert np.array_equal(cv2.imread(str(snapshot)), picture), "the snapshot"

        site.login = VIEWER
        for view in ["source", *range(chain.fill)]:
            site.get(f"/cameras/front/snapshot.jpg?view={view}").refused(403)
        step = chain.rng.randrange(chain.fill, len(chain.steps))
        self.check_pictures(site.watch(f"view={step}"), accepted)
        site.login = TUNER

    @staticmethod
    def is_frame(path):
        return not is_filler(cv2.imread(str(path)))

    @staticmethod
    def check_pictures(viewer, accepted):
        seen = []
        while len(seen) < N_FRAMES:
            part = viewer.part()
            if part.time >= accepted and not is_filler(part.picture):
                seen.append(part.data)
        viewer.close()
        assert len(set(seen)) == 1, "a viewer"

    @staticmethod
    def check_results(events, accepted, found):
        count = 0
        while count < N_FRAMES:
            line, _ = json.loads(events.file.readline()[len("data: ") :]), events.file.readline()
            if line["time"] >= accepted:
                assert found_in(line) == found, "the results"
                count += 1
        events.close()


@pytest.mark.parametrize("seed", range(6))
def test_nothing_that_leaves_depends_on_the_secret(site, camchain, seed):
    rng = random.Random(seed)
    scenario = Scenario(site, camchain)
    for number, way in enumerate(rng.sample(WAYS, len(WAYS))):
        chain = Chain(rng, scenario.plugin)
        print(way, chain.steps)
        scenario.play(chain, way, site.folder / f"snapshot{number}.png")


def test_the_scenario_finds_a_fill_that_hides_nothing(site, camchain):
    scenario = Scenario(site, camchain)
    chain = Chain(random.Random(0), scenario.plugin)
    chain.steps[chain.fill]["private"] = False
    with pytest.raises(AssertionError, match="the loopback|another camera"):
        scenario.play(chain, "reload", site.folder / "snapshot.png")
