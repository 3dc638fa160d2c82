"""The emulated GPU reads decoded frames, and writes the encoder's, in the helper's memory."""

import os

import numpy as np
import pytest

import clips
from clips import distance, moving
from cuda.emulation import Emulator
from daemon_pictures import photo
from server_video import VideoViewer


@pytest.fixture
def emulator(build, camchain, tmp_path):
    if "CUDA=yes" not in (build / "settings").read_text().split():
        pytest.skip("built without the CUDA toolkit")
    clips.need_elements(build, "avdec_h264", "h264parse", "x264enc")
    return Emulator(build, camchain, tmp_path)


@pytest.mark.parametrize("board", ["discrete", "orin", "nano"])
def test_process_writes_the_bytes_of_the_cpu(camchain, emulator, tmp_path, board):
    clips.write(tmp_path / "in.mp4", moving(6))
    chain = '{ op = "crop"; width = 151; height = 101; }, { op = "invert"; }'
    camera = f'name = "a"; source = {{ file = "in.mp4"; }}; chain = ({chain});'
    (tmp_path / "a.conf").write_text(f"cameras = ({{ {camera} }});")
    environment = {**os.environ, **emulator.settings(board)}

    for backend in "cpu", "cuda":
        arguments = "-c", "a.conf", "--backend", backend, "in.mp4", f"{backend}.y4m"
        result = camchain("process", *arguments, cwd=tmp_path, env=environment, text=True)
        assert result.returncode == 0 and "warning" not in result.stderr, result.stderr

    assert (tmp_path / "cuda.y4m").read_bytes() == (tmp_path / "cpu.y4m").read_bytes()
    assert (tmp_path / "cuda.y4m").read_bytes().count(b"FRAME\n") == 6
    assert ("cuMemHostRegister" in " ".join(emulator.log)) == (board != "nano")


def test_a_video_file_is_streamed_as_h264(site, emulator, tmp_path):
    clip = clips.write(tmp_path / "still.mp4", np.stack([photo()] * 5))
    site.add("front", {"file": clip, "fps": 5, "timeout": "never"}, ({"op": "invert"},))
    site.start(backend="cuda", **emulator.settings())
    site.await_state("streaming")
    viewer = VideoViewer(site)
    viewer.read(4)

    assert distance(viewer.pictures()[-1], 255 - photo()) < 8
    assert "cuLaunchKernel" in emulator.log
