import os
import subprocess

import pytest

from oracle.cases import RANDOM, RANDOM_GRAPHS, all_cases

EXIT_NO_GPU = 77


def banded_cases():
    """Large frames cross the GPU in bands. In the flat ones, a chain looks further than a band."""
    sizes = (1920, 1130), (8192, 262)
    chains = [group[0].sized(*size) for group in RANDOM.values() for size in sizes]
    sized = "crop", "resize", "rotate", "image", "tile"
    graphs = [group[0] for group in RANDOM_GRAPHS.values()]
    graphs = [case for case in graphs if not any(step["op"] in sized for step in case.chain)]
    return chains + [case.sized(*sizes[0]) for case in graphs]


@pytest.fixture(scope="session")
def gpu(build):
    command = [build / "tests/gpu/compare", "cuda", os.devnull]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if result.returncode == EXIT_NO_GPU:
        pytest.skip(f"no GPU: {result.stderr.strip()}")
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="session")
def gpu_cases(gpu):
    """The oracle's cases; with $CAMCHAIN_MAX_PIXELS, only frames up to that size."""
    limit = float(os.environ.get("CAMCHAIN_MAX_PIXELS", "inf"))
    return [case for case in all_cases() + banded_cases() if case.pixels <= limit]
