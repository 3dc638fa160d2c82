"""Network cameras on 127.0.0.1, which can go away and come back on the same port."""

import contextlib
import http.server
import json
import socket
import subprocess
import threading

import cv2

import nodes
from relay.mediamtx import find_mediamtx
from server_client import basic

USER, PASSWORD = "admin", "s3cr@t!word"


def reserve_port():
    """A socket that refuses connections. While it is bound, the kernel gives its port to nobody
    but a server that asks for it by number."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


class IpCamera:
    def __init__(self, scheme):
        self.holder = reserve_port()
        self.port = self.holder.getsockname()[1]
        self.scheme = scheme
        self.origin = f"{scheme}://127.0.0.1:{self.port}"

    def url(self, path="/cam", login=f"{USER}:{PASSWORD}@"):
        return f"{self.scheme}://{login}127.0.0.1:{self.port}{path}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
        self.holder.close()


class RtspCamera(IpCamera):
    """A MediaMTX, to which ffmpeg publishes a file in a loop."""

    def __init__(self, folder):
        self.program = find_mediamtx()
        super().__init__("rtsp")
        self.folder = folder
        self.processes = []

    def start(self, clip):
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "readTimeout": f"{nodes.DEADLINE}s",
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USER, "pass": PASSWORD, "permissions": [{"action": "read"}]},
            ],
            "paths": {"cam": {}},
        }
        config, log = self.folder / "mediamtx.yml", self.folder / "mediamtx.log"
        config.write_text(json.dumps(settings))
        with open(log, "w") as file:
            self.processes.append(subprocess.Popen([self.program, config], stdout=file))
        nodes.wait_until(lambda: "[RTSP]" in log.read_text(), "MediaMTX to listen")

        command = "ffmpeg -nostdin -v error -re -stream_loop -1 -i".split() + [clip]
        command += "-c copy -f rtsp -rtsp_transport tcp".split() + [self.url(login="")]
        self.processes.append(subprocess.Popen(command))

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
        self.processes.clear()


class MjpegHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server.camera
        camera.paths.append(self.path)
        if self.headers["Authorization"] != basic(f"{USER}:{PASSWORD}")["Authorization"]:
            self.begin(401, "text/plain", ("WWW-Authenticate", 'Basic realm="camera"'))
        elif self.path == "/still":
            self.begin(200, "image/jpeg")
            self.wfile.write(camera.jpegs[0])
        elif self.path == "/":
            self.begin(200, "text/html")
            self.wfile.write(b"<!DOCTYPE html><html><body>" + b"A camera. " * 500)
        elif self.path.startswith("/cam"):
            self.begin(200, "multipart/x-mixed-replace; boundary=frame")
            with contextlib.suppress(ConnectionError):
                self.stream(camera)
        else:
            self.begin(404, "text/plain")

    def begin(self, status, kind, *headers):
        self.send_response(status)
        for header in ("Content-Type", kind), *headers:
            self.send_header(*header)
        self.end_headers()

    def stream(self, camera):
        while not self.server.ended.wait(0.05):
            for jpeg in camera.jpegs:
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    def log_message(self, *arguments):
        pass


class MjpegCamera(IpCamera):
    """Sends all of `jpegs` 20 times a second. It keeps the `paths` that it was asked for."""

    def __init__(self):
        super().__init__("http")
        self.server = None
        self.jpegs, self.paths = [], []

    def show(self, picture):
        self.jpegs = [cv2.imencode(".jpg", picture)[1].tobytes()]

    def start(self, picture):
        self.show(picture)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", self.port), MjpegHandler)
        self.server.camera, self.server.ended = self, threading.Event()
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        if self.server:
            self.server.shutdown()
            self.server.server_close()
            self.server.ended.set()
        self.server = None
