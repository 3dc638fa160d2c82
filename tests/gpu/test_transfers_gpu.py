"""A picture that passes between cameras stays on the GPU, by the real driver's own copies."""

import pytest

from gpu import transfers


@pytest.mark.parametrize("scene", transfers.SCENES)
def test_each_full_hd_frame_crosses_once(gpu, build, tmp_path, capsys, scene):
    def report(line):
        with capsys.disabled():
            print(line)

    transfers.check(scene, build, tmp_path, (1920, 1080), {}, report)
