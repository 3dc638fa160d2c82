"""What `check` says of the sources that GStreamer gives."""

import os
import shutil
import subprocess

import pytest

import clips

URL = "rtsp://admin:s3cret@127.0.0.1:1/a"


@pytest.fixture
def check(build, tmp_path):
    """Gives the refusal of a source, which must name its line and no password."""

    def refusal(source, program=build / "camchain", **variables):
        text = f'http = {{}};\ncameras = ({{ name = "a";\nsource = {{ {source} }}; }});'
        (tmp_path / "a.conf").write_text(text)
        command, env = [program, "check", "-c", "a.conf"], {**os.environ, **variables}
        result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 78 and result.stderr.startswith("a.conf:3: ")
        assert "s3cret" not in result.stderr
        return result.stderr

    return refusal


@pytest.mark.parametrize(
    "source, cause",
    [
        ('url = "ftp://admin:s3cret@127.0.0.1/a";', "must start with rtsp://"),
        ('url = "admin:s3cret@127.0.0.1/a";', "must start with rtsp://"),
        ('url = "rtsp://admin:s3cret/1@127.0.0.1/a";', "write a / in the password as %2F"),
        ('url = "rtsp://admin:s3cret";', "any port as 1..65535"),
        ('url = "rtsp://127.0.0.1:65536/s3cret";', "any port as 1..65535"),
        ('url = "rtsp://127.0.0.1/s3cret a";', "has a space"),
        ('url = "";', "url must be one line"),
        (f"url = {URL};", "is not shown"),
        (f'url = "{URL};', "quote"),
        (f'url = ["{URL}"];', "url must be one line"),
        (f'uri = "{URL}";', "url"),
        (f'device = "{URL}";', "a network camera is a source with url"),
        (f'file = "{URL}.mp4";', "a network camera is a source with url"),
        (f'url = "{URL}"; credentials = "login";', "the url has a user too"),
        ('url = "rtsp://127.0.0.1:1"; credentials = "admin:s3cret";', "names a file"),
        (f'url = "{URL}"; fps = 5;', "set it in the camera"),
        (f'url = "{URL}"; gamma = 2.2;', "already developed"),
        (f'url = "{URL}"; controls = {{ gain = 1; }};', "controls"),
        ('csi = 0; format = "NV12";', "format does not apply"),
        ("csi = 0; width = 641; height = 480;", "must be even"),
        ("csi = -1;", "0..255"),
        ('file = "a.png"; decoder = "software";', "is for a video file"),
        ('file = "a.mp4"; stride = 640;', "stride does not apply"),
    ],
)
def test_a_wrong_setting(check, source, cause):
    assert cause in check(source)


@pytest.mark.parametrize(
    "pipeline, cause",
    [
        ("videotestsrc ! fakesink", "leave out the sink"),
        ("videotestsrc ! videoconvrt", "GStreamer has no videoconvrt; unless that is misspelt"),
        ("videotestsrc patern=ball", 'no property "patern"'),
        ("videotestsrc pattern=s3cret", 'could not set property "pattern"'),
        ("videotestsrc name=my s3cret", "put a value that has a space in quotes"),
    ],
)
def test_a_wrong_pipeline(build, check, pipeline, cause):
    clips.need_elements(build, "videotestsrc")
    assert cause in check(f'gstreamer = "{pipeline}";')


@pytest.mark.parametrize(
    "source, package",
    [
        ("csi = 0;", "nvidia-l4t-gstreamer"),
        (f'url = "{URL}";', "gstreamer1.0-plugins-good"),
        ('url = "http://127.0.0.1:1/";', "gstreamer1.0-plugins-good"),
        ('file = "a.mp4";', "gstreamer1.0-plugins-base"),
        ('gstreamer = "v4l2src";', "gstreamer1.0-plugins-"),
    ],
)
def test_what_is_missing_is_named_by_its_package(build, check, tmp_path, source, package):
    alone = shutil.copy(build / "camchain", tmp_path)
    assert "install libgstreamer-plugins-base1.0-dev" in check(source, alone)

    clips.need_elements(build)
    assert package in check(source, **clips.only_plugins(tmp_path, "coreelements"))
