"""A real MediaMTX with the shipped config and scripts, and ffmpeg as viewer.

The host may have no video driver, so the encoder reads a fake device. tests/vm/test_service.py
reads a real one.
"""

import base64
import contextlib
import json
import os
import pathlib
import re
import shlex
import shutil
import signal
import socket
import subprocess
import urllib.error
import urllib.request

import numpy
import pytest

import nodes
from daemon_pictures import mode
from relay.mediamtx import find_mediamtx
from tree import ROOT
from vm.guest import wait_until

COLOURS = numpy.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (230, 230, 230)]], "u1")
# Odd sides, of which H.264 cannot keep the last row and column.
PICTURE = COLOURS.repeat(61, axis=0).repeat(81, axis=1)[:121, :161]
SOCKETS = dict(RTSP="tcp", HLS="tcp", WEBRTC="tcp", WEBRTCLOCALUDP="udp")
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_addresses():
    with contextlib.ExitStack() as held:
        addresses = {}
        for name, protocol in SOCKETS.items():
            kind = socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM
            probe = held.enter_context(socket.socket(type=kind))
            probe.bind(("127.0.0.1", 0))
            addresses[name] = "%s:%d" % probe.getsockname()
        return addresses


class Relay:
    def __init__(self, build, folder, program):
        self.addresses, self._log = free_addresses(), folder / "log"
        self._password = folder / "camchain-relay/password"
        (folder / "dev").mkdir()
        camera = nodes.Camera(folder / "dev/video0", mode("BGR3", PICTURE[..., ::-1]))
        fakes = f"{build}/tests/fake-device.so {build}/tests/relay/device-type.so"
        preload = nodes.environment(fakes, folder / "dev")
        preload["GST_V4L2_USE_LIBV4L2"] = "1"  # or it would dup() the node, which is not faked
        encoder = "env " + shlex.join(f"{name}={value}" for name, value in preload.items())
        (folder / "mediamtx").symlink_to(program)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [ROOT / "tools/relay/camchain-relay", ROOT / "config/mediamtx.yml"],
                env={
                    "PATH": f"{folder}:{build}:{ROOT / 'tools/relay'}:{os.environ['PATH']}",
                    "XDG_STATE_HOME": folder,
                    "MTX_PATHS_CAMCHAIN0_RUNONDEMAND": f"{encoder} camchain-encode {camera.path}",
                    "XDG_CACHE_HOME": os.environ["XDG_CACHE_HOME"],
                    "MTX_PATHS_CAMCHAIN0_RUNONDEMANDCLOSEAFTER": "1s",
                    "MTX_HLSMUXERCLOSEAFTER": "60s",
                    **{f"MTX_{name}ADDRESS": address for name, address in self.addresses.items()},
                },
                cwd=folder,
                stdout=log,
                stderr=log,
            )

    @property
    def log(self):
        return self._log.read_text()

    @property
    def viewer(self):
        return f"viewer:{self._password.read_text().strip()}"

    def rtsp(self, login):
        return f"rtsp://{login and f'{login}@'}{self.addresses['RTSP']}/camchain0"

    def wait_for(self, text):
        wait_until(lambda: text in self.log or self.process.poll() is not None, text, 60)
        assert self.process.poll() is None

    def encoders(self):
        tasks = pathlib.Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return "".join(task.read_text() for task in tasks).split()

    def ask(self, server, path, data=None, login=None, **headers):
        """As the viewer, unless another `login` is given, which may be empty."""
        if login := self.viewer if login is None else login:
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        url = f"http://{self.addresses[server]}/{path}"
        return HTTP.open(urllib.request.Request(url, data, headers), timeout=60)


@pytest.fixture
def relay(build, tmp_path):
    if not (build / "camchain-video").exists():
        pytest.skip("built without GStreamer; run 'tools/setup video codecs'")
    if not (shutil.which("ffmpeg") and shutil.which("ffprobe")):
        pytest.skip("ffmpeg is missing; run 'tools/setup test'")
    relay = Relay(build, tmp_path, find_mediamtx())
    try:
        relay.wait_for("[WebRTC] listener opened")
        yield relay
    finally:
        relay.process.send_signal(signal.SIGINT)
        relay.process.wait(60)
        print(relay.log)


def run(command):
    return subprocess.run(command.split(), capture_output=True, timeout=90)


def assert_plays(source):
    played = run(f"ffmpeg -v error {source} -frames:v 3 -pix_fmt rgb24 -f rawvideo -")
    frames = numpy.frombuffer(played.stdout, "u1").reshape(3, 120, 160, 3)
    assert numpy.abs(frames[:, 30::60, 40::80].astype(int) - COLOURS).max() <= 4


def test_rtsp_plays_the_picture_and_encodes_only_for_a_viewer(relay):
    assert relay.encoders() == []
    source = f"-rtsp_transport tcp -probesize 32 -fpsprobesize 0 -i {relay.rtsp(relay.viewer)}"
    [stream] = json.loads(run(f"ffprobe -show_streams -of json {source}").stdout)["streams"]
    facts = [stream[key] for key in ("codec_name", "profile", "pix_fmt", "has_b_frames")]
    assert facts == ["h264", "Constrained Baseline", "yuv420p", 0]
    [encoder] = relay.encoders()
    assert "encoding with " in relay.log

    process = pathlib.Path(f"/proc/{encoder}")
    [password] = re.findall(rb"USERS_0_PASS=(\w+)", (process / "environ").read_bytes())
    assert password not in (process / "cmdline").read_bytes() + relay.log.encode()

    assert_plays(source)
    wait_until(lambda: relay.encoders() == [], "the encoder to end", 60)


def test_hls_answers_and_not_for_other_sites(relay):
    with relay.ask("HLS", "camchain0/index.m3u8", Origin="https://example.org") as answer:
        playlist = answer.read().decode()
        assert "Access-Control-Allow-Origin" not in answer.headers
    assert 'CODECS="avc1.42' in playlist and "RESOLUTION=160x120" in playlist


def test_webrtc_offers_h264_on_the_loopback_address_alone(relay):
    offer = [
        *("v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=-", "t=0 0", "a=group:BUNDLE 0"),
        *("m=video 9 UDP/TLS/RTP/SAVPF 96", "c=IN IP4 0.0.0.0", "a=mid:0", "a=recvonly"),
        *("a=ice-ufrag:test", f"a=ice-pwd:{'x' * 24}", "a=setup:actpass", "a=rtcp-mux"),
        f"a=fingerprint:sha-256 {':'.join(['00'] * 32)}",
        "a=rtpmap:96 H264/90000",
        "a=fmtp:96 level-asymmetry-allowed=1;packetization-mode=1;profile-level-id=42e01f",
    ]
    body = "".join(f"{line}\r\n" for line in offer).encode()
    headers = {"Content-Type": "application/sdp", "Origin": "https://example.org"}
    with relay.ask("WEBRTC", "camchain0/whep", body, **headers) as answer:
        lines = answer.read().decode().splitlines()
        assert "Link" not in answer.headers, "that would name a STUN server"
        assert "Access-Control-Allow-Origin" not in answer.headers
    candidates = {":".join(line.split()[4:6]) for line in lines if line.startswith("a=candidate")}
    assert "a=rtpmap:96 H264/90000" in lines
    assert candidates == {relay.addresses["WEBRTCLOCALUDP"]}


def test_without_the_password_nobody_on_this_machine_can_read(relay):
    for login in "", "viewer:guess":
        assert b"401 Unauthorized" in run(f"ffprobe {relay.rtsp(login)}").stderr

    for server, path, data in (
        ("HLS", "camchain0/", None),
        ("HLS", "camchain0/index.m3u8", None),
        ("WEBRTC", "camchain0/", None),
        ("WEBRTC", "camchain0/whep", b"v=0\r\n"),
    ):
        with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
            relay.ask(server, path, data, login="", **{"Content-Type": "application/sdp"})
        assert refusal.value.headers["WWW-Authenticate"].startswith("Basic"), "no prompt"
    assert "runOnDemand command started" not in relay.log
    assert relay.viewer.partition(":")[2] not in relay.log


def test_a_web_page_cannot_read_rtsp_through_a_websocket(relay):
    host, port = relay.addresses["RTSP"].split(":")
    with socket.create_connection((host, int(port)), timeout=60) as connection:
        connection.sendall(
            b"GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nOrigin: https://example.org\r\n"
            b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n"
            b"Sec-WebSocket-Protocol: rtsp.onvif.org\r\n\r\n"
        )
        if not connection.recv(4096).startswith(b"HTTP/1.1 101"):
            pytest.skip("this MediaMTX takes no WebSocket from another site")
        request = f"DESCRIBE {relay.rtsp('')} RTSP/1.0\r\nCSeq: 1\r\n\r\n".encode()
        # One binary frame, with a mask of zeros.
        connection.sendall(bytes([0x82, 0x80 | len(request), 0, 0, 0, 0]) + request)
        assert b"RTSP/1.0 401" in connection.recv(4096)


@pytest.mark.parametrize("login", ["", "encoder:guess", "the viewer"])
def test_only_the_encoder_can_publish(relay, login):
    url = relay.rtsp(relay.viewer if login == "the viewer" else login)
    result = run(f"ffmpeg -f lavfi -i color=s=64x48:d=0.2 -f rtsp -rtsp_transport tcp {url}")
    assert result.returncode != 0 and b"401 Unauthorized" in result.stderr


def test_it_listens_for_viewers_only_and_on_the_loopback_address(relay):
    with pytest.raises(urllib.error.HTTPError):
        relay.ask("HLS", "unlisted/index.m3u8")

    process = pathlib.Path(f"/proc/{relay.process.pid}")
    owned = {os.path.realpath(fd).rpartition("/")[2] for fd in (process / "fd").iterdir()}
    ports = {
        int(fields[1].rpartition(":")[2], 16)
        for table in (process / "net").glob("[tu][cd]p*")
        for fields in map(str.split, table.read_text().splitlines()[1:])
        if f"socket:[{fields[9]}]" in owned
    }
    assert ports == {int(address.split(":")[1]) for address in relay.addresses.values()}

    lines = (ROOT / "config/mediamtx.yml").read_text().lower().splitlines()
    for name in SOCKETS:
        assert any(line.startswith(f"{name.lower()}address: 127.0.0.1:") for line in lines)
