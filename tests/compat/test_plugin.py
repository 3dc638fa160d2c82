"""plugin.c, built against the released header, as a step and as a source."""

import json
import subprocess

import cv2
import numpy as np
import pytest

from vm.guest import wait_until

WIDTH, HEIGHT = 64, 48
ROWS = np.arange(HEIGHT, dtype=np.uint8)[:, None].repeat(WIDTH, axis=1)
PICTURE = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH), np.uint8)


def write_config(released, camera):
    config = released / "every-setting/test.conf"
    config.write_text(f'cameras = ({{ name = "front"; {camera} }});\n')
    return config


@pytest.fixture
def process(camchain, released, environment):
    def run(backend, argument):
        config = write_config(
            released,
            f"""source = {{ pattern = "bars"; }};
            chain = ({{ op = "plugin"; file = "plugin.so"; argument = "{argument}";
                        parameters = {{ add = {{ value = 7; min = 0; max = 9; }}; }}; }});""",
        )
        return camchain(
            *("process", "-c", config, "--backend", backend, "--results", released / "results"),
            *("--format", "GREY", "--size", f"{WIDTH}x{HEIGHT}", "-", "-"),
            input=PICTURE.tobytes() * 2,
            env=environment(backend),
        )

    return run


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_the_step_gives_its_picture_and_results(process, released, backend):
    done = process(backend, "a text")
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout == ((PICTURE if backend == "cpu" else ROWS) + 7).tobytes() * 2
    assert b"step opens for front with a text, GREY to GREY\n" in done.stderr
    assert b"step closes\n" in done.stderr

    lines = (released / "results").read_text().splitlines()
    assert [json.loads(line)["values"] for line in lines] == [
        {"frames": count, "shape": [WIDTH, HEIGHT, 1]} for count in (1, 2)
    ]


def test_the_steps_error_reaches_the_user(process):
    done = process("cpu", "refuse")
    assert done.returncode != 0 and b"refused as asked" in done.stderr


def test_the_source_gives_its_frames(build, released, environment):
    snapshot, log = released / "front.pgm", released / "log"
    config = write_config(
        released,
        f"""source = {{ plugin = "plugin.so"; argument = "3"; fps = 20;
                        width = {WIDTH}; height = {HEIGHT}; }};
        snapshot = {{ file = "{snapshot}"; interval = 0; }};""",
    )

    def shows_rows():
        assert daemon.poll() is None, log.read_text()
        return snapshot.exists() and np.array_equal(cv2.imread(str(snapshot), 0), ROWS * 3)

    command = [build / "camchain", "run", "-c", config, "--backend", "cuda"]
    with log.open("w") as file:
        with subprocess.Popen(command, env=environment("cuda"), stderr=file) as daemon:
            try:
                wait_until(shows_rows, "the source's picture", 60)
            finally:
                daemon.terminate()
    assert daemon.returncode == 0
    assert "source opens for front at 20 fps" in log.read_text()
    assert "source gets its frame back" in log.read_text()
