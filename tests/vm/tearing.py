"""Counts the frames that a slow reader gets torn, for each method of the loopback sink."""

from vm.daemon import entry, start_daemon
from vm.devices import load_loopbacks

METHODS = ("write", "auto", "direct")


def start_cameras(guest, build, n_buffers, size, chain):
    """Returns the start of the command line of slow-reader.c, by method."""
    guest.install(build / "tests/vm/slow-reader", "/usr/local/bin/slow-reader")
    loopbacks = dict(zip(METHODS, load_loopbacks(guest, len(METHODS), max_buffers=n_buffers)))
    mode = f'format = "GREY"; width = {size[0]}; height = {size[1]}; timeout = "never";'
    guest.run(f"cd /run; rm -f {' '.join(METHODS)}; mkfifo {' '.join(METHODS)}")
    entries = [
        entry(name, f'file = "/run/{name}"; {mode}', path, "GREY", chain, method=name)
        for name, path in loopbacks.items()
    ]
    start_daemon(guest, entries)
    for name, path in loopbacks.items():
        guest.run(
            f"head -c {size[0] * size[1]} /dev/zero >/run/{name}\n"
            f"until v4l2-ctl -d {path} --get-fmt-video >/dev/null; do sleep 0.1; done"
        )
    return {name: f"slow-reader {path} /run/{name}" for name, path in loopbacks.items()}
