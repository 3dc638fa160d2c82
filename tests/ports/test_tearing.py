"""A reader that lags behind a slow chain, on v4l2loopback 0.12 and 0.15. -s shows the counts."""

import pytest

from vm import tearing
from vm.fixtures import guest_with_camchain

SIZE, N_FRAMES = (640, 480), 150
CHAIN = '{ op = "gaussian"; size = 7; }, { op = "dilate"; size = 7; }'
# For chance, since any copy can meet a reader's.
MARGIN = 6


# 0.12 lets no reader lag by more than two frames.
@pytest.mark.parametrize("release, n_buffers", [("bookworm", 2), ("trixie", 2), ("trixie", 4)])
def test_it_gets_no_more_torn_frames_than_with_write(build, tmp_path, release, n_buffers):
    with guest_with_camchain(build, tmp_path, release=release) as guest:
        readers = tearing.start_cameras(guest, build, n_buffers, SIZE, CHAIN)
        torn = {name: int(guest.run(f"{start} lag {N_FRAMES}")) for name, start in readers.items()}

    print(f"{release}: torn of {N_FRAMES} frames, with {n_buffers} buffers: {torn}")
    assert torn["auto"] <= torn["write"] + MARGIN
    if torn["direct"] <= torn["write"] + MARGIN:
        pytest.skip("not even the direct method tears frames here, so this shows nothing")
