"""Two vivid cameras, each with a chain, tiled into a third camera's loopback device."""

import cv2
import numpy

from vm.daemon import entry, wait_for_log
from vm.devices import PICTURE, capture, is_filler, load_cameras, load_loopbacks
from vm.reader import Reader

WIDTH, HEIGHT = SIZE = 320, 180
VIVID = "/sys/bus/platform/drivers/vivid"
PORT = 8080
TILING = """{ op = "camera"; name = "mask"; camera = "mono"; tolerance = 2; },
    { op = "tile"; pictures = ["source", "mask"]; }"""


def feeder(name, camera, fourcc, step):
    return f"""
      {{ name = "{name}"; on_demand = true; chain = ( {step} );
        source = {{ device = "{camera}"; format = "{fourcc}"; fps = 2;
                   width = {WIDTH}; height = {HEIGHT}; }};
      }}"""


class Cameras:
    """`mono` and `colour` run on demand, and `picture` is what a camera that tiles them gives."""

    def __init__(self, guest):
        self.guest = guest
        self.mono, self.colour = load_cameras(guest, 2)
        grey = capture(guest, self.mono, "GREY", SIZE)[..., 0]
        level = int(numpy.median(grey))
        mask = cv2.threshold(grey, level, 255, cv2.THRESH_BINARY)[1]
        assert mask.std() > 10, "a flat reference proves nothing"
        inverted = 255 - capture(guest, self.colour, "BGR3", SIZE)
        self.picture = numpy.hstack([inverted, cv2.cvtColor(mask, cv2.COLOR_GRAY2BGR)])
        self.entries = [
            feeder("mono", self.mono, "GREY", f'{{ op = "threshold"; value = {level}; }}'),
            feeder("colour", self.colour, "BGR3", '{ op = "invert"; }'),
        ]

    def start(self, consumer):
        cameras = ",".join([*self.entries, consumer])
        text = f'http = {{ listen = "127.0.0.1:{PORT}"; }};\ncameras = ({cameras});\n'
        (self.guest.share / "camchain.conf").write_text(text)
        self.daemon = self.guest.start("exec camchain run -c camchain.conf")
        return self.daemon

    def disconnect(self, camera):
        """Returns a job. vivid reconnects the camera once that and all others have closed it."""
        job = self.guest.start(
            f"exec 3<{camera}; v4l2-ctl -d {camera} -c disconnect=1; echo gone; exec sleep infinity"
        )
        job.wait_until(lambda: "gone" in job.stdout, f"{camera} to be disconnected")
        return job

    def await_open(self, *expected):
        def met():
            files = self.guest.run(f"readlink /proc/{self.daemon.pid}/fd/* || true").split()
            return {self.mono, self.colour} & set(files) == set(expected)

        self.daemon.wait_until(met, f"the open cameras to be {expected}")


def test_tiled_cameras_leave_and_come_back(guest):
    cameras, [loopback] = Cameras(guest), load_loopbacks(guest, 1)
    picture = cameras.picture
    daemon = cameras.start(entry("both", 'camera = "colour";', loopback, "BGR3", TILING))
    reader = Reader(guest, loopback, picture.shape)
    reader.wait_for_picture(picture)

    def is_card(part):
        return is_filler(part) and part.std() > 0

    def lacks_only_mono(frame):
        return numpy.array_equal(frame[:, :WIDTH], picture[:, :WIDTH]) and is_card(frame[:, WIDTH:])

    holder = cameras.disconnect(cameras.mono)
    reader.wait_for(lacks_only_mono, "the card in mono's cell")
    wait_for_log(daemon, "both: warning: camera mono has no signal")
    holder.stop("KILL")
    reader.wait_for_picture(picture, "mono's return")

    def has_no_signal(frame):
        return is_card(frame[:, :WIDTH]) and is_card(frame[:, WIDTH:])

    lost = "camera colour, which feeds this one, has no signal"
    before = daemon.stderr.count(lost)
    guest.run(f"echo vivid.0 >{VIVID}/unbind")
    reader.wait_for(has_no_signal, "no signal")
    wait_for_log(daemon, lost, before + 1)
    guest.run(
        f"echo vivid.0 >{VIVID}/bind\n"
        f"for camera in {cameras.mono} {cameras.colour}; do v4l2-ctl -d $camera -c {PICTURE}; done"
    )
    reader.wait_for_picture(picture, "the return of both")
    assert reader.job.status is None
    assert daemon.stop() == 0


def test_on_demand_follows_the_links(guest):
    """The demand is a viewer's, since this guest's v4l2loopback does not tell of its readers."""
    cameras = Cameras(guest)
    daemon = cameras.start(
        f"""{{ name = "both"; on_demand = true; source = {{ camera = "colour"; }};
               chain = ( {TILING} ); }}"""
    )

    def watch(name):
        request = f"GET /cameras/{name}/stream.mjpg HTTP/1.0\\r\\nHost: 127.0.0.1\\r\\n\\r\\n"
        (guest.share / name).write_bytes(b"")
        return guest.start(
            f"exec 3<>/dev/tcp/127.0.0.1/{PORT}; printf '{request}' >&3; exec cat <&3 >{name}"
        )

    def has_seen_both():
        jpegs = (guest.share / "both").read_bytes().split(b"\r\n\r\n\xff\xd8")[1:-1]
        last = jpegs and cv2.imdecode(numpy.frombuffer(b"\xff\xd8" + jpegs[-1], numpy.uint8), 1)
        return (
            numpy.shape(last) == cameras.picture.shape
            and cv2.absdiff(last, cameras.picture).mean() < 4
        )

    for name in "mono", "colour", "both":
        wait_for_log(daemon, f"{name}: resting")
    cameras.await_open()

    viewer = watch("both")
    viewer.wait_until(has_seen_both, "both cameras in the stream")
    cameras.await_open(cameras.mono, cameras.colour)

    other = watch("mono")
    viewer.stop("KILL")
    cameras.await_open(cameras.mono)
    other.stop("KILL")
    cameras.await_open()
    assert daemon.stop() == 0
