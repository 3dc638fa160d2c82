"""Kernels that use frames in host memory where they lie, which a discrete GPU does over its bus."""

import os
import re

import pytest

from gpu.comparison import assert_no_problems, compare
from gpu.test_sanitizers import CLEAN, sanitizer
from oracle import formats
from oracle.case import Case, step
from oracle.cases import SWEPT


def forcing(way):
    return {**os.environ, "CAMCHAIN_IN_PLACE": way}


def aligned(cases, *sizes):
    cases = [case.sized(*size).but(padding=0) for case in cases for size in sizes]
    return [case.but(padding=-case.stride % 32) for case in cases]


@pytest.mark.parametrize("way", ["input", "output", "both", "timed"])
def test_chains(gpu, build, tmp_path, way):
    cases = aligned(SWEPT.values(), (1920, 1080), (250, 38))
    assert_no_problems(compare(build, tmp_path, cases, env=forcing(way)))


def test_formats_under_memcheck(gpu, build, tmp_path):
    cases = [Case([step("invert")], name, 2, 2, output=name) for name in formats.FORMATS]
    cases = aligned([*cases, *SWEPT.values()], (248, 38), (122, 18))
    problems = compare(build, tmp_path, cases, wrapper=sanitizer("memcheck"), env=forcing("both"))
    reports = [(shard / "sanitizer.log").read_text() for shard in tmp_path.glob("shard*")]
    assert reports
    assert_no_problems(problems + [r for r in reports if not re.search(CLEAN["memcheck"], r)])


def test_selftest_takes_pinned_and_registered_memory_in_place(gpu, camchain):
    result = camchain("selftest", text=True, timeout=600, env=forcing("timed"))
    rows = re.findall(r"^(?:input|output|both) +(\w+) +\S+  (.*)$", result.stdout, re.MULTILINE)
    print(result.stdout, result.stderr)

    assert result.returncode == 0 and len(rows) == 6
    for memory, verdict in rows:
        assert verdict == "same bytes" or (memory == "registered" and "cannot register" in verdict)
