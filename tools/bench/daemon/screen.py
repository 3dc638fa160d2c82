"""The time from a frame's capture until the page shows it in Chromium."""

import importlib.util
import os
import pathlib
import shutil
import statistics
import threading
import time
from typing import Iterator

import numpy as np

from figure import Figure
from h264 import MIN_SECONDS, at_720p, why_no_video
from peers import SERVING
from rig import Failure, Setup, make_rig

BITS, CELL = 20, 32
WARM_UP_SECONDS = 3
FLAGS = (
    "--headless --no-sandbox --disable-dev-shm-usage --disable-background-networking "
    "--disable-component-update --window-size=1280,900"
).split()

# Reads the clock that each frame has along its top, as the frame goes to the screen.
WATCH = """
const [bits, cell, done] = arguments;
const strip = new OffscreenCanvas(bits, 1).getContext("2d", {willReadFrequently: true});
const delays = window.delays = [];
const watch = (video) => video.requestVideoFrameCallback((_, {expectedDisplayTime}) => {
    strip.drawImage(video, 0, cell / 4, bits * cell, cell / 2, 0, 0, bits, 1);
    const levels = strip.getImageData(0, 0, bits, 1).data.filter((_, i) => i % 4 == 1);
    const captured = levels.reduce((sum, level, i) => sum + (level > 127) * 2 ** i, 0);
    delays.push((performance.timeOrigin + expectedDisplayTime - captured) % 2 ** bits);
    watch(video);
});
const find = () => {
    const videos = [...document.querySelectorAll("video")].filter((video) => video.currentTime > 0);
    videos.length ? done(watch(videos.at(-1))) : setTimeout(find, 100);
};
find();
"""


def play(fifo: pathlib.Path, setup: Setup, stop: threading.Event) -> None:
    """Gives each frame the wall clock's milliseconds, as black and white cells."""
    frames = [frame.copy() for frame in setup.frames]
    began = time.monotonic()
    with open(fifo, "wb", buffering=0) as file:
        while not stop.is_set():
            number = int((time.monotonic() - began) * setup.fps) + 1
            time.sleep(max(began + number / setup.fps - time.monotonic(), 0))
            frame = frames[number % len(frames)]
            bits = time.time_ns() // 10**6 >> np.arange(BITS) & 1
            frame[:CELL, : BITS * CELL, 0] = (16 + 219 * bits).repeat(CELL)
            frame[:CELL, : BITS * CELL, 1] = 128
            file.write(frame.data)


def watch_page(port: int, seconds: float) -> list[float]:
    webdriver = importlib.import_module("selenium.webdriver")
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(service=service, options=options) as browser:
        browser.get(f"http://127.0.0.1:{port}/")
        browser.execute_async_script(WATCH, BITS, CELL)
        time.sleep(WARM_UP_SECONDS)
        browser.execute_script("delays.length = 0")
        time.sleep(seconds)
        return list(browser.execute_script("return delays"))


def measure_delay(setup: Setup, seconds: float) -> Iterator[Figure]:
    name = "H.264 of 720p30, capture to Chromium's screen"
    skipped = why_no_video(setup, "chromium", "chromedriver")
    if skipped or not importlib.util.find_spec("selenium"):
        yield Figure(name, " ms", 150, skipped=skipped or "no Selenium")
        return

    setup, stop = at_720p(setup), threading.Event()
    with make_rig(setup) as rig:
        fifo, config = rig.folder / "fifo", rig.folder / "bench.conf"
        os.mkfifo(fifo)
        mode = (
            f'format = "YUYV"; width = {setup.width}; height = {setup.height}; fps = {setup.fps};'
        )
        config.write_text(
            'http = { listen = "127.0.0.1:0"; };'
            f'cameras = ({{ name = "camera0"; source = {{ file = "{fifo}"; {mode} }}; }});'
        )
        rig.start(
            [str(setup.build / "camchain"), "run", "-c", str(config), "--backend", setup.backend]
        )
        port = int(rig.wait(lambda: SERVING.findall(rig.log.read_text()), "server")[0])
        camera = threading.Thread(target=play, args=(fifo, setup, stop), daemon=True)
        camera.start()
        try:
            delays = watch_page(port, seconds := max(seconds, MIN_SECONDS))
        finally:
            stop.set()
            camera.join(1)

    if len(delays) < seconds:
        raise Failure(f"the page has shown only {len(delays)} frames")
    yield Figure(f"{name}, median", " ms", 150, statistics.median(delays))
    yield Figure(f"{name}, p95", " ms", value=statistics.quantiles(delays, n=20)[-1])
    yield Figure(f"{name}, frames timed", " a second", value=len(delays) / seconds)
