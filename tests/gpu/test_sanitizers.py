"""compute-sanitizer finds nothing in any kernel."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from gpu.comparison import assert_no_problems, by_structure, compare
from oracle import cases
from oracle.model import GEOMETRY

EXIT_FINDINGS = 99
SMALL = 320 * 240
CLEAN = {
    "memcheck": r"ERROR SUMMARY: 0 errors",
    "racecheck": r"RACECHECK SUMMARY: 0 hazards",
}
FINDINGS = {"memcheck": r"Invalid __global__ write", "racecheck": r"[Rr]ace reported"}
# Without a gap, a stray access may land in the next allocation and count as valid.
OPTIONS = {"memcheck": ["--padding", "256"], "racecheck": []}


def toolkit_program(name):
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    path = shutil.which(name) or shutil.which(name, path=f"{home}/bin")
    if path is None:
        pytest.skip(f"{name} is neither on the PATH nor in {home}/bin")
    return path


def sanitizer(tool):
    """Gives the words to put before a command, so that the report lands in a folder."""
    words = [toolkit_program("compute-sanitizer"), "--tool", tool, *OPTIONS[tool]]
    words += ["--error-exitcode", str(EXIT_FINDINGS), "--print-limit", "5"]
    return lambda folder: [*words, "--log-file", folder / "sanitizer.log"]


@pytest.fixture(scope="module")
def canary(gpu, tmp_path_factory):
    program = tmp_path_factory.mktemp("canary") / "canary"
    source = pathlib.Path(__file__).with_name("canary.cu")
    subprocess.run([toolkit_program("nvcc"), "-o", program, source], check=True, timeout=300)
    return program


def selection(tool, gpu_cases):
    """Every kernel at a ragged size. For memcheck, also the sweeps of sizes, strides and maps."""
    small = [case for case in gpu_cases if case.pixels <= SMALL]
    chosen = [group[0] for group in by_structure(small)]
    if tool == "memcheck":
        sweeps = [group for name, group in cases.SIZES.items() if name.endswith("-small")]
        chosen += [case for group in sweeps for case in group[:8] + group[8::3]]
        chosen += cases.MISTAKES["wrong-pitch"] + cases.GRAPH_STEPS["tile"]
        chosen += cases.GRAPH_STEPS["region"][:8]
        chosen += [
            case for case in small if len(case.chain) == 1 and case.chain[0]["op"] in GEOMETRY
        ]
    large = cases.MASK, cases.EDGES, cases.TRACK, cases.RAW, cases.INSPECT, cases.WATCH
    large += (cases.COLOURS,)
    return chosen + [case.sized(1920, 1080) for case in large]


@pytest.mark.parametrize("tool", CLEAN)
def test_the_sanitizer_finds_a_planted_fault(canary, tmp_path, tool):
    """A clean report counts only on a machine where the tool works."""
    result = subprocess.run([*sanitizer(tool)(tmp_path), canary, tool], timeout=300)
    report = (tmp_path / "sanitizer.log").read_text()
    assert result.returncode != 0 and re.search(FINDINGS[tool], report), report


@pytest.mark.parametrize("tool", CLEAN)
def test_kernels_are_clean(build, tmp_path, gpu_cases, tool):
    problems = compare(build, tmp_path, selection(tool, gpu_cases), wrapper=sanitizer(tool))
    reports = [(shard / "sanitizer.log").read_text() for shard in tmp_path.glob("shard*")]
    assert reports
    assert_no_problems(problems + [text for text in reports if not re.search(CLEAN[tool], text)])
