"""Steers jetson.c, which stands in for a Jetson's GStreamer elements."""

import re

import pytest


class Jetson:
    """A program that is run with `variables` in its environment finds the elements."""

    def __init__(self, build, folder):
        plugins = build / "tests/video/plugins"
        if not (plugins / "libgstjetson.so").exists():
            pytest.skip("the Jetson's stand-in elements are built only where GStreamer is")
        self.folder = folder / "jetson"
        self.folder.mkdir(exist_ok=True)
        self.variables = {
            "GST_PLUGIN_PATH": str(plugins),
            "GST_REGISTRY": str(build / "cache/jetson-registry.bin"),
            "JETSON_STAND_IN": str(self.folder),
        }

    def switch(self, element, fault, on=True):
        """`fault` is absent, fail, end or hang."""
        path = self.folder / f"{element}.{fault}"
        path.touch() if on else path.unlink()

    def runs(self, element):
        """For each time that it got as far as a frame: its properties and caps, as texts."""
        log = self.folder / f"{element}.log"
        lines = log.read_text().splitlines() if log.exists() else []
        return [dict(re.findall(r"([\w-]+)=\(\w+\)([^,;]+)", line)) for line in lines]
