"""The kernels of `select`, on the emulated GPU, give the results of the CPU back end."""

import os

import pytest

from gpu.comparison import assert_no_problems, compare
from oracle.select_cases import SELECT, grey, select


def test_every_case_with_changed_values(emulator, build, tmp_path):
    cases = [case for group in SELECT.values() for case in group]
    environment = {**os.environ, **emulator.settings()}
    assert_no_problems(compare(build, tmp_path, cases, env=environment))


@pytest.mark.parametrize("board", ["discrete", "nano"])
def test_a_frame_has_one_wait_and_no_download(emulator, board):
    """The picture is unchanged, so the host has it already."""

    def log(n_frames):
        run = emulator.process(grey(64, 48, select(9, 9), n_frames=n_frames), board=board)
        assert run.status == 0, run.messages
        return run.log

    short, long = log(1), log(3)
    waits = "cuEventSynchronize", "cuStreamQuery"
    assert sum(long.count(call) - short.count(call) for call in waits) == 2
    assert not [line for line in long if line.startswith("+ copy device")]
    assert [line for line in long if "Alloc" in line] == [line for line in short if "Alloc" in line]
