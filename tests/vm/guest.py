"""A throw-away Debian guest under QEMU, in which tests run shell commands as root.

The folder `Guest.share` is /share in the guest, and every command starts there. Commands go in as
files in that folder; a serial port carries only their names. The guest has no network.
"""

import contextlib
import itertools
import os
import pathlib
import re
import shlex
import shutil
import socket
import subprocess
import time

import pytest

# Taken on import, before the kernel_cache fixture moves the cache into the build folder.
ENVIRONMENT = dict(os.environ)
HERE = pathlib.Path(__file__).resolve().parent
QEMU = "qemu-system-x86_64"
# For an emulated guest on a loaded machine. Only a failing test waits this long.
DEADLINE = 180
WITH_KVM = "-accel", "kvm", "-accel", "tcg", "-cpu", "max", "-smp", "2"
# A newer processor has the guest copy memory by AVX or byte by byte, and a second one needs real
# barriers and atomics. All of these are slow to emulate.
EMULATED = "-accel", "tcg", "-cpu", "Nehalem", "-smp", "1"
KERNEL_OPTIONS = (
    "root=/dev/vda rootfstype=ext4 rw quiet console=ttyS0 panic=-1"
    " mitigations=off cryptomgr.notests init_on_alloc=0"
    # Code that stays at one address is translated once, and not for each process.
    " nokaslr norandmaps"
)
KEEP_POWER_WITHOUT_AGENT = """
    drop_ins=/run/systemd/system/test-agent.service.d
    mkdir -p $drop_ins
    printf '%s\\n' [Unit] SuccessAction=none FailureAction=none >$drop_ins/reboot.conf
    systemctl daemon-reload
"""


class Unavailable(Exception):
    """This machine cannot build or run the guest."""


def wait_until(condition, what, timeout=DEADLINE):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while True:
        started = time.monotonic()
        if value := condition():
            return value
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        # A condition that asks the guest leaves it time for what is waited for.
        time.sleep(min(max(0.02, time.monotonic() - started), 1))


def has_hardware_kvm():
    """Some cloud machines have a /dev/kvm made in software, on which a stock kernel hangs."""
    flags = set(pathlib.Path("/proc/cpuinfo").read_text().split())
    return bool(flags & {"vmx", "svm"}) and os.access("/dev/kvm", os.R_OK | os.W_OK)


def find_image(environment, release="bookworm"):
    """The folder with the guest's kernel, initrd and disk, which is built if it is not cached."""
    for program in QEMU, "patchelf":
        if not shutil.which(program):
            raise Unavailable(f"{program} is missing; run 'tools/setup guest'")
    result = subprocess.run(
        [HERE / "recipe" / "build", release], env=environment, capture_output=True, text=True
    )
    if result.returncode != 0:
        raise Unavailable(result.stderr.strip().rpartition("\n")[2])
    return pathlib.Path(result.stdout.strip())


class Job:
    """A bash script that runs in the guest, in a process group of its own."""

    def __init__(self, guest, path, script):
        self.guest, self.path, self.script = guest, path, script

    def _read(self, suffix):
        path = self.path.with_suffix(suffix)
        return path.read_text(errors="replace") if path.exists() else ""

    def _number(self, suffix):
        text = self._read(suffix)
        return int(text) if text.endswith("\n") else None

    @property
    def stdout(self):
        return self._read(".out")

    @property
    def stderr(self):
        return self._read(".err")

    @property
    def status(self):
        """The exit status (128 + N after signal N), or None while the job runs."""
        self.guest.check_alive()
        return self._number(".status")

    @property
    def pid(self):
        return wait_until(lambda: self._number(".pid"), f"the start of: {self.script}")

    def wait(self, timeout=DEADLINE):
        wait_until(lambda: self.status is not None, f"the end of: {self.script}", timeout)
        return self.status

    def wait_until(self, condition, what):
        """As the function of this name, but fails at once if the job ends."""

        def check():
            assert self.status is None, f"status {self.status} before {what}:\n{self.stderr}"
            return condition()

        return wait_until(check, what)

    def stop(self, signal="TERM"):
        """Signals the job and its children, and returns its exit status."""
        if self.status is None:
            self.guest.start(f"kill -s {signal} -- -{self.pid}").wait()
        return self.wait()


class Guest:
    def __init__(self, image, folder, may_reboot=False):
        """Unless it may reboot, a guest ends at a kernel panic, which fails its test at once."""
        self._may_reboot = may_reboot
        self.share = folder / "share"
        self.console = folder / "console"
        self.jobs = []
        self._numbers = itertools.count()
        (self.share / "jobs").mkdir(parents=True)
        shutil.copy(HERE / "agent", self.share)

        self._port, far_end = socket.socketpair()
        with far_end, self.console.open("w") as console:
            self._qemu = subprocess.Popen(
                self._command(image, far_end.fileno()),
                pass_fds=[far_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )

    def _command(self, image, port):
        def quoted(path):
            return str(path).replace(",", ",,")

        return [
            *(QEMU, *(WITH_KVM if has_hardware_kvm() else EMULATED), "-m", "1G"),
            *("-nodefaults", "-display", "none", "-serial", "stdio"),
            *(() if self._may_reboot else ("-no-reboot",)),
            *("-kernel", image / "kernel", "-initrd", image / "initrd", "-append", KERNEL_OPTIONS),
            *("-drive", f"file={quoted(image / 'disk')},format=raw,if=virtio,snapshot=on"),
            *("-virtfs", f"local,path={quoted(self.share)},mount_tag=share,security_model=none"),
            *("-chardev", f"socket,id=jobs,fd={port}", "-device", "virtio-serial"),
            *("-device", "virtserialport,chardev=jobs,name=jobs"),
        ]

    def wait_for_boot(self):
        def ready():
            self.check_alive()
            return (self.share / "ready").exists()

        wait_until(ready, f"the guest to boot; see {self.console}", 2 * DEADLINE)

    def reboot(self):
        """Shuts down in good order and boots again. The disk keeps its changes."""
        assert self._may_reboot
        (self.share / "ready").unlink()
        self.run(KEEP_POWER_WITHOUT_AGENT)
        self.start("systemctl start --no-block reboot.target")
        self.jobs.clear()
        self.wait_for_boot()

    def check_alive(self):
        if self._qemu.poll() is not None:
            raise RuntimeError(f"the guest is gone:\n{self.console.read_text(errors='replace')}")

    def close(self):
        self._qemu.kill()
        self._qemu.wait()
        self._port.close()

    def start(self, script):
        """Starts a script, which ends at its first failing command, and returns its Job."""
        path = self.share / "jobs" / str(next(self._numbers))
        path.write_text(script)
        self._port.sendall(f"{path.name}\n".encode())
        self.jobs.append(Job(self, path, script))
        return self.jobs[-1]

    def run(self, script, timeout=DEADLINE):
        """Runs a script, which must succeed, and returns what it printed."""
        job = self.start(script)
        assert job.wait(timeout) == 0, f"status {job.status} from: {script}\n{job.stderr}"
        return job.stdout

    def kill_jobs(self):
        while self.jobs:
            self.jobs.pop().stop("KILL")

    def install(self, program, destination, plugins=()):
        """Copies a program in, with the host's loader and libraries, which only it then uses.

        `plugins` are GStreamer's. It looks for them where they were, or beside its own library.
        """
        name = f"host/{next(self._numbers)}"
        folder = self.share / name
        folder.mkdir(parents=True)
        listing = subprocess.check_output(["ldd", program, *plugins], text=True)
        for library in set(re.findall(r"(/.+) \(0x", listing)):
            shutil.copy(library, folder)
        for plugin in plugins:
            (folder / plugin.parent.name).mkdir(exist_ok=True)
            shutil.copy(plugin, folder / plugin.parent.name)
        loader = next(folder.glob("ld-*")).name
        copy = shutil.copy(program, folder / "program")
        # Unlike a RUNPATH, an RPATH also holds for the libraries' own needs.
        for options in (
            ["--set-interpreter", f"/opt/{name}/{loader}"],
            ["--force-rpath", "--set-rpath", f"/opt/{name}"],
        ):
            subprocess.run(["patchelf", *options, copy], check=True)
        self.run(
            f"mkdir -p /opt/host; cp -r {name} /opt/host; chmod -R a+rX /opt/host\n"
            f"install -D /opt/{name}/program {shlex.quote(str(destination))}"
        )
        for home in {plugin.parent for plugin in plugins}:
            self.run(f"mkdir -p {home.parent}; ln -sfn /opt/{name}/{home.name} {home}")


@contextlib.contextmanager
def booted(folder, release="bookworm", **options):
    """A Guest for a fixture, which is skipped where there can be none."""
    try:
        image = find_image(ENVIRONMENT, release)
    except Unavailable as reason:
        give_up = pytest.fail if os.environ.get("CAMCHAIN_REQUIRE_GUEST") else pytest.skip
        give_up(f"no guest: {reason}")
    with contextlib.closing(Guest(image, folder, **options)) as guest:
        guest.wait_for_boot()
        yield guest
