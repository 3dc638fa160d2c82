"""Chromium shows the GPU's JPEGs as it shows libjpeg-turbo's."""

import base64
import pathlib
import sys

import pytest
from browser_site import BlankPage, serving

from gpu.encoding import Picture, encode

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "cuda"))
pytestmark = pytest.mark.xdist_group("browser")

PIXELS = """
return (async (bytes) => {
    const picture = await createImageBitmap(new Blob([bytes], {type: "image/jpeg"}));
    const canvas = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return canvas.getImageData(0, 0, picture.width, picture.height).data.join();
})(Uint8Array.from(atob(arguments[0]), (character) => character.charCodeAt(0)));
"""
PICTURES = [
    Picture("YU12", 322, 242, "photo", 80),
    Picture("GREY", 200, 130, "specks", 100),
    Picture("BGR3", 131, 77, "noise", 95),
]


def test_the_same_pixels(page, build, camchain, tmp_path):
    from emulation import Emulator

    if "CUDA=yes" not in (build / "settings").read_text().split():
        pytest.skip("built without the CUDA toolkit")
    files = encode(build, tmp_path, PICTURES, Emulator(build, camchain, tmp_path).settings())

    with serving(BlankPage) as origin:
        page.driver.get(origin)
        for pair in files:
            ours, theirs = (
                page.run(PIXELS, base64.b64encode(f.read_bytes()).decode()) for f in pair
            )
            assert len(set(theirs.split(","))) > 2
            assert (ours == theirs) is True, pair
