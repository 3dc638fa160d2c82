"""Runs the daemon against fake devices, on the back end that $CAMCHAIN_BACKEND names."""

import contextlib
import fcntl
import json
import os
import pathlib
import re
import shutil
import signal
import subprocess
import time

import nodes
from daemon_manager import Manager

BACKEND = os.environ.get("CAMCHAIN_BACKEND", "cpu")
INVERT = ({"op": "invert"},)


def config_text(value):
    """libconfig syntax: a dict is a group, a tuple a list, and a list an array."""
    if isinstance(value, dict):
        return "{ " + "".join(f"{key} = {config_text(v)}; " for key, v in value.items()) + "}"
    if isinstance(value, tuple):
        return "(" + ",".join(f"\n  {config_text(item)}" for item in value) + ")"
    return json.dumps(str(value) if isinstance(value, pathlib.Path) else value)


def is_sanitized(build):
    return "-fsanitize" in (build / "settings").read_text()


def gpu_bytes():
    """In use on the whole first GPU, since a container hides whose they are. 0 where not known."""
    if BACKEND != "cuda" or not shutil.which("nvidia-smi"):
        return 0
    command = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    used = re.match(r"\d+", subprocess.run(command, capture_output=True, text=True).stdout)
    return int(used[0]) << 20 if used else 0


def is_locked(path):
    """Some kernels drop a dead process's lock on a mapped file a moment after it has ended."""
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


class Rig:
    def __init__(self, build, folder):
        self.build = build
        self.folder = folder
        self.config = folder / "camchain.conf"
        self.settings = {}
        self.entries = []
        self.devices = []
        self.process = None
        self.manager = Manager()
        (folder / "dev").mkdir()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        try:
            if self.process and self.process.returncode is None:
                self.stop()
        finally:
            if self.process:
                self.kill()
                print(self.log)
            self.manager.close()
            for device in self.devices:
                for clip in device.path.parent.glob(f"{device.path.name}.[0-9]"):
                    clip.unlink()

    def device(self, kind, *arguments, **state):
        path = self.folder / "dev" / f"video{len(self.devices)}"
        self.devices.append(kind(path, *arguments, wait=self.wait, **state))
        return self.devices[-1]

    def camera(self, *modes, **state):
        return self.device(nodes.Camera, *modes, **state)

    def loopback(self, **state):
        return self.device(nodes.Loopback, **state)

    def add(self, name, source, chain=(), **sinks):
        """Adds a camera to the config, and returns its entry."""
        self.entries.append({"name": name, "source": source, **sinks, "chain": chain})
        return self.entries[-1]

    def route(self, name, source, format, chain=(), **state):
        """Adds a camera that writes to a new loopback device, and returns that."""
        loopback = self.loopback(**state)
        self.add(name, source, chain, loopback={"device": loopback.path, "format": format})
        return loopback

    def text(self):
        """The config that `settings` and `entries` make."""
        settings = {**self.settings, "cameras": tuple(self.entries)}
        return "".join(f"{key} = {config_text(value)};\n" for key, value in settings.items())

    def place_of(self, text):
        """How a message starts that blames the config's first line with this text."""
        lines = self.config.read_text().splitlines()
        return f"{self.config}:{next(n for n, line in enumerate(lines, 1) if text in line)}: "

    def save(self, text=None):
        """Replaces the config by rename."""
        draft = self.config.with_name("draft")
        draft.write_text(self.text() if text is None else text)
        draft.replace(self.config)

    def start(self, program="camchain", backend=BACKEND, **variables):
        """Waits until the daemon is ready. With no `backend`, the config chooses it."""
        if "emulator" in variables.get("LD_LIBRARY_PATH", ""):  # timing JPEG there takes seconds
            self.settings.setdefault("jpeg", "cpu")
        self.config.write_text(self.text())
        self.manager.flush()
        self.manager.messages.clear()
        preload = nodes.environment(self.build / "tests/fake-device.so", self.folder / "dev")
        flags = ["--backend", backend] if backend else []
        with open(self.folder / "log", "wb") as log:
            self.process = subprocess.Popen(
                [self.build / program, "run", "-c", self.config, *flags],
                env={**os.environ, **preload, "NOTIFY_SOCKET": self.manager.address, **variables},
                stdout=log,
                stderr=log,
            )
        self.wait(lambda: self.manager.count("READY"), "READY=1")
        if backend and program == "camchain":
            self.said(f"back end {backend}: ")

    def start_stand_in(self, backend="cuda", watchdog=None, **limits):
        """Starts the daemon with stand-in-gpu.c for a GPU, whatever the machine has."""
        variables = {f"STAND_IN_{name.upper()}": str(value) for name, value in limits.items()}
        if watchdog:
            variables["WATCHDOG_USEC"] = str(round(watchdog * 1e6))
        program = "tests/daemon/camchain-stand-in"
        self.start(program, backend, STAND_IN_SWITCHES=str(self.folder), **variables)

    def switch(self, name, on=True):
        """Turns a switch of the stand-in."""
        if on:
            (self.folder / name).touch()
        else:
            (self.folder / name).unlink()

    def pipelines(self):
        """How many the stand-in has begun to compile."""
        return len(self.lines("compiling pipeline"))

    @contextlib.contextmanager
    def reloading(self):
        """Waits for the end of a reload that begins after the block does."""
        since = time.monotonic_ns() // 1000
        yield
        self.wait(lambda: self.manager.reloaded_since(since), "a reload")

    def hang_up(self):
        with self.reloading():
            self.process.send_signal(signal.SIGHUP)

    def reload(self, text=None):
        """Saves the config and has it read, faster than by the save alone."""
        self.save(text)
        self.hang_up()

    def status(self, text):
        """Waits for a status with the text, and returns it."""
        return self.wait(
            lambda: text in (status := self.manager.status) and status, f"the status {text!r}"
        )

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        assert self.process.wait(nodes.DEADLINE) == 0, self.log
        # On a crowded machine the daemon may run out of patience with its own workers.
        if self.lines("ending without waiting"):
            self.kill()
        for device in self.devices:
            assert device.node.camera.mappings == 0, f"{device.path} is still mapped"
            assert device.node.loopback.wrong_lengths == 0, f"{device.path} got a wrong length"
            assert device.node.loopback.broken_readers == 0, f"{device.path} lost a reader"
            assert device.node.loopback.early_timestamps == 0, f"{device.path} went back in time"

    def kill(self, signal_number=signal.SIGKILL):
        """Ends a daemon that cannot be expected to tidy up."""
        self.process.send_signal(signal_number)
        self.process.wait(nodes.DEADLINE)
        for device in self.devices:
            device.node.camera.mappings = 0
            nodes.wait_until(lambda: not is_locked(device.path), f"the lock on {device.path} to go")

    def wait(self, condition, what):
        def met():
            ended = self.process.poll() is not None
            if ended:
                self.manager.flush()
            result = condition()
            assert result or not ended, f"the daemon ended before {what}:\n{self.log}"
            return result

        return nodes.wait_until(met, what)

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def lines(self, text, camera=None):
        start = f"{camera}: " if camera else ""
        whole_lines = self.log.split("\n")[:-1]
        return [line for line in whole_lines if line.startswith(start) and text in line]

    def said(self, text, camera=None):
        """Waits for a log line with the text, and returns the last such."""
        return self.wait(lambda: self.lines(text, camera), f"the log to say {text!r}")[-1]

    def counts(self, camera):
        """The frame counts that a stopped daemon logged, by their first word."""
        pairs = re.findall(r"(\d+) (\w+)", self.said(": frames: ", camera))
        return {word: int(number) for number, word in pairs}

    def cpu_seconds(self):
        status = pathlib.Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2]
        return sum(map(int, status.split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def assert_idle(self):
        """A loaded machine can only make a spinning daemon look idle, never the reverse."""
        before = self.cpu_seconds()
        time.sleep(1)
        assert self.cpu_seconds() - before < 0.25

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def threads(self):
        return len(os.listdir(f"/proc/{self.process.pid}/task"))
