"""camchain in the guest as an installed service, and a reader that stays on its loopback device."""

import json
import pathlib

import pytest

from tree import copy_installable, output_of
from vm import reader
from vm.guest import wait_until

CONFIG = "/etc/camchain/camchain.conf"
LOOPBACK = "/dev/camchain0"
SIZE = 320, 180
CHAIN_LINE = 3
# Under emulation, GStreamer takes long over each plug-in that it has not seen.
PLUGINS = """app coreelements rtp rtpmanager rtsp rtspclientsink udp video4linux2 videoconvert*
    videotestsrc x264""".split()


def install_helper(guest, build):
    """Puts camchain-video beside camchain, with the host's GStreamer."""
    if not (build / "camchain-video").exists():
        pytest.skip("built without GStreamer; run 'tools/setup video codecs'")
    folder = pathlib.Path(output_of("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").strip())
    plugins = [plugin for name in PLUGINS for plugin in folder.glob(f"libgst{name}.so")]
    if guest.start("test -x /usr/local/bin/camchain-video").wait() != 0:
        guest.install(build / "camchain-video", "/usr/local/bin/camchain-video", plugins)


def install(guest):
    """Runs the script behind `make install`, since the guest has no compiler for make to find."""
    copy_installable(guest.share / "tree")
    return guest.run("cp /usr/local/bin/camchain /opt; tree/tools/install add /opt/camchain")


def uninstall(guest):
    """Returns what was printed and which files were left; then puts the guest back as it was."""
    report = guest.run("tree/tools/install remove")
    left = guest.run(
        "find /etc /usr/local /var/cache -name '*camchain*'\n"
        "rm -rf /etc/camchain; cp /opt/camchain /usr/local/bin"
    )
    return report, left.split()


class Installation:
    """`report` is what the installation printed, or None while there is none."""

    def __init__(self, guest):
        self._guest, self.report = guest, None

    def add(self):
        self.report = install(self._guest)

    def remove(self):
        was_there, self.report = self.report, None
        return was_there and uninstall(self._guest)


def config(chain="", size=SIZE, extra=""):
    """A grey picture from end to end, so that the reader gets the chain's very bytes."""
    request = f"width = {size[0]}; height = {size[1]};" if size else ""
    return f"""cameras = ({{ name = "front";
      source = {{ device = "/dev/video0"; format = "GREY"; fps = 5; {request} }};
      chain = ( {chain} );
      loopback = {{ device = "{LOOPBACK}"; format = "GREY"; }}; {extra}
    }});
    """


class Service:
    def __init__(self, guest):
        self.guest = guest
        now = guest.run("echo $EPOCHREALTIME").strip()
        self._follower = guest.start(
            f"exec journalctl -q -f --no-tail --since @{now} -u camchain -u camchain-relay"
            " -o json --output-fields MESSAGE,PRIORITY,CAMERA,_PID,_TRANSPORT"
        )

    def save(self, text):
        """Replaces the config by a rename, as editors do."""
        (self.guest.share / "draft").write_text(text)
        self.guest.run(f"install -m 644 draft {CONFIG}~; mv {CONFIG}~ {CONFIG}")

    def start(self, text):
        self.save(text)
        self.guest.run("systemctl start camchain")

    def fails_to(self, verb, unit="camchain"):
        return self.guest.start(f"systemctl {verb} {unit}").wait() != 0

    def show(self, *names):
        """The values of the unit's properties, all from one moment."""
        lines = self.guest.run(f"systemctl show camchain -p {','.join(names)}").splitlines()
        values = dict(line.split("=", 1) for line in lines)
        return [values.get(name, "") for name in names]

    @property
    def pid(self):
        return int(self.show("MainPID")[0])

    def wait_for_status(self, *words):
        def matches():
            [text] = self.show("StatusText")
            return all(word in text for word in words) and text

        return wait_until(matches, f"a status with {words}")

    def journal(self):
        """The units' entries since this object was made."""
        *whole_lines, _ = self._follower.stdout.split("\n")
        return [json.loads(line) for line in whole_lines]

    def wait_for_entry(self, text, **fields):
        def matches(entry):
            return text in entry["MESSAGE"] and fields.items() <= entry.items()

        return self._follower.wait_until(
            lambda: next(filter(matches, self.journal()), None), f"a journal entry with {text!r}"
        )


class Reader(reader.Reader):
    """On the device that config() writes to."""

    def __init__(self, guest):
        super().__init__(guest, LOOPBACK, SIZE[::-1])
