"""A reader that lags behind a slow chain, on v4l2loopback 0.12 and 0.15. -s shows the counts."""

import pytest

from vm import tearing
from vm.fixtures import end_test, guest_with_camchain

SIZE, PERIOD_MSEC, N_FRAMES = (640, 480), 100, 150
CHAIN = '{ op = "gaussian"; size = 7; }, { op = "dilate"; size = 7; }'
# Beyond chance, where write() tears up to one frame in a hundred.
MARGIN = 6

pytestmark = pytest.mark.xdist_group("tearing")


@pytest.fixture(scope="module", params=["bookworm", "trixie"])
def booted(request, build, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with guest_with_camchain(build, folder, release=request.param) as guest:
        yield guest


@pytest.mark.parametrize("n_buffers", [2, 4])
def test_a_reader_that_lags_gets_no_more_torn_frames_than_with_write(booted, build, n_buffers):
    try:
        readers = tearing.start_cameras(booted, build, n_buffers, SIZE, CHAIN)
        torn = {
            method: int(booted.run(f"{reader} lag {PERIOD_MSEC} {N_FRAMES}"))
            for method, reader in readers.items()
        }
    finally:
        end_test(booted)
    print(f"torn of {N_FRAMES} frames, with {n_buffers} buffers: {torn}")
    assert torn["auto"] <= torn["write"] + MARGIN
