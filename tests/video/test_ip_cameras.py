"""The source `url`, with an RTSP and an HTTP camera."""

import pathlib

import pytest

import clips
from clips import FULL_709, H264, SIZE, await_frames, await_picture, await_problem, distance
from daemon_pictures import photo
from ip_cameras import PASSWORD, USER, MjpegCamera, RtspCamera
from server_video import helpers


@pytest.fixture(scope="module", autouse=True)
def tools(build):
    clips.need_elements(build, "avdec_h264", "h264parse", "rtspsrc", "souphttpsrc")


@pytest.fixture
def rtsp(tmp_path):
    with RtspCamera(tmp_path) as camera:
        yield camera


@pytest.fixture
def mjpeg():
    with MjpegCamera() as camera:
        yield camera


def still_clip(path, picture, options=""):
    return clips.write(path, picture[None].repeat(10, axis=0), f"{H264} -bf 0 -g 5 {options}", 10)


def assert_kept_secret(site, secret="s3cr"):
    routes = "/api/status", "/api/cameras", "/api/cameras/front/controls", "/metrics", "/healthz"
    shown = [site.get(route).body.decode() for route in routes]
    shown += [site.log, repr(site.manager.messages)]
    assert secret not in "".join(shown)


def test_rtsp_from_a_server_that_is_killed_and_comes_back(site, rtsp, tmp_path):
    first = still_clip(tmp_path / "a.mp4", photo("astronaut", *SIZE), FULL_709)
    picture = clips.exact_camera(site, {"url": rtsp.url()})
    site.serve()
    await_problem(site, f"{rtsp.origin}: cannot connect: Connection refused")

    rtsp.start(first)
    got = picture()
    assert min(distance(got, each) for each in clips.read(first)) < 1
    site.said(f"capturing {rtsp.origin} through avdec_h264, YU12 162x122")
    for pid in site.process.pid, *helpers(site):
        for name in "cmdline", "environ":
            assert b"s3cr" not in pathlib.Path(f"/proc/{pid}/{name}").read_bytes()

    rtsp.stop()
    await_problem(site, "cannot connect")
    rtsp.start(still_clip(tmp_path / "b.mp4", photo("coffee", 320, 180)))
    await_picture(site, photo("coffee", 320, 180))
    assert site.metric("reconnects_total") >= 2
    assert_kept_secret(site)


def test_rtsp_with_a_credentials_file_that_is_missing_wrong_and_then_right(site, rtsp, tmp_path):
    rtsp.start(still_clip(tmp_path / "a.mp4", photo()))
    site.add("front", {"url": rtsp.url(login=""), "credentials": "login"})
    site.serve()
    await_problem(site, f"cannot read the credentials in {tmp_path}/login: No such file")
    (tmp_path / "login").write_text(f"{USER}:s3cret-but-wrong\n")
    await_problem(site, "Unauthorized")
    (tmp_path / "login").write_text(f"\ufeff# the gate\r\n\r\n{USER}:{PASSWORD}\r\n", "utf-8")
    await_picture(site, photo())
    assert_kept_secret(site)


def test_mjpeg_that_changes_its_size_stalls_ends_and_comes_back(site, mjpeg):
    mjpeg.start(photo())
    escaped = f"{USER}:{PASSWORD.replace('@', '%40')}@"
    site.add("front", {"url": mjpeg.url("/cam?key=s3cret&a=b%20c", escaped), "timeout": 0.5})
    site.serve()
    await_picture(site, photo(), tolerance=2)
    assert set(mjpeg.paths) == {"/cam?key=s3cret&a=b%20c"}

    mjpeg.show(photo("coffee", 201, 99))
    await_picture(site, photo("coffee", 201, 99), tolerance=2)

    mjpeg.jpegs = []
    await_problem(site, mjpeg.origin)
    mjpeg.stop()
    await_problem(site, "cannot connect")
    mjpeg.start(photo())
    await_picture(site, photo(), tolerance=2)
    assert_kept_secret(site)


def test_damaged_jpegs_do_not_end_the_stream(site, mjpeg):
    mjpeg.start(photo())
    site.add("front", {"url": mjpeg.url(), "timeout": "never"})
    site.serve()
    await_frames(site)
    [good], running = mjpeg.jpegs, helpers(site)
    mjpeg.jpegs = [good[:200], good, b"no JPEG at all", good]
    await_frames(site, 20)
    assert helpers(site) == running
    assert site.metric("frames_dropped_total", cause="damaged") > 0


@pytest.mark.parametrize(
    "path, login, cause",
    [
        ("/cam", f"{USER}:s3cret-but-wrong@", "Unauthorized"),
        ("/s3cret/elsewhere", f"{USER}:{PASSWORD}@", "Not Found"),
        (
            "/still",
            f"{USER}:{PASSWORD}@",
            "this is one picture; give the URL of the camera's stream",
        ),
        ("/", f"{USER}:{PASSWORD}@", "it holds no video, but text/html"),
    ],
    ids=["password", "path", "still", "page"],
)
def test_a_wrong_url_has_its_cause(site, mjpeg, path, login, cause):
    mjpeg.start(photo())
    site.add("front", {"url": mjpeg.url(path, login)})
    site.serve()
    assert await_problem(site, cause).startswith(f"{mjpeg.origin}: ")
    assert_kept_secret(site)


@pytest.mark.parametrize(
    "pipeline",
    [
        "souphttpsrc location={url}",
        'souphttpsrc location={origin}/cam user-id=admin user-pw="s3cret word"',
        "souphttpsrc location={origin}/cam user-pw=my s3cret",
        "souphttpsrc location={origin}/cam timeout=s3cret",
    ],
)
def test_a_pipelines_password_is_not_shown(site, mjpeg, pipeline):
    mjpeg.start(photo())
    text = pipeline.format(url=mjpeg.url("/s3cret", "admin:s3cret@"), origin=mjpeg.origin)
    site.add("front", {"gstreamer": text})
    site.serve()
    await_problem(site, "the pipeline: ")
    assert_kept_secret(site)


def test_no_request_sets_the_source_and_saving_keeps_it(site, mjpeg):
    mjpeg.start(photo())
    site.add("front", {"url": mjpeg.url()}, ({"op": "threshold", "value": 127},))
    site.serve()
    before = site.config.read_text()
    for name in "url", "gstreamer", "file", "credentials", "csi":
        for place in "", "/source", "/controls", "/chain/0":
            answer = site.ask("PATCH", f"/api/cameras/front{place}", {name: "videotestsrc"})
            assert 400 <= answer.status < 500 and b"s3cr" not in answer.body

    answers = site.tune(0, {"value": 99}), site.ask("POST", "/api/save")
    assert all(each.status == 200 and b"s3cr" not in each.body for each in answers)
    assert site.config.read_text() == before.replace("value = 127", "value = 99")

    site.reload(before.replace(PASSWORD, 's3cr"s3cr'))
    assert "is not shown" in site.get("/api/status").json["rejected"]
    assert_kept_secret(site)
