"""What a camera plays, what each chain makes of it, and a judge of what comes out.

A frame is made of flat squares, which a JPEG keeps. Every pixel of a result follows from one
frame's number and one recipe.
"""

import functools
from typing import NamedTuple

import cv2
import numpy as np

SQUARE, LENGTH = 16, 32
OFFSETS, LIMITS = (0, 10, 20, 30), (170, 185, 200)
VIEWS = ("result", "source", "0")
JPEG_ERROR = 4
FILLER_LEVELS = (40, 220)

INVERT = {"op": "invert"}
FLIP = {"op": "flip", "axis": "vertical"}
# It runs as two stencils, and leaves a square as it is.
OPEN = {"op": "open", "size": 5}
ENDINGS = ((), (INVERT,), (FLIP,), (OPEN, FLIP, INVERT))


class Recipe(NamedTuple):
    offset: int = OFFSETS[0]
    limit: int = LIMITS[0]
    ending: int = 0

    def chain(self):
        return (
            {"op": "levels", "offset": self.offset},
            {"op": "threshold", "mode": "trunc", "value": self.limit},
            *ENDINGS[self.ending],
        )


def enlarge(squares):
    return squares.repeat(SQUARE, axis=-3).repeat(SQUARE, axis=-2)


def greyed(squares):
    """In as many channels as before."""
    if squares.shape[-1] == 1:
        return squares
    return (
        cv2.cvtColor(squares.reshape(1, -1, 3), cv2.COLOR_BGR2GRAY).repeat(3).reshape(squares.shape)
    )


class Clip:
    def __init__(self, seed, width, height, channels):
        shape = LENGTH, height // SQUARE, width // SQUARE, channels
        start = np.random.default_rng(seed).integers(0, 128, shape[1:])
        # All but the first two squares differ between any two frames, so a tear shows anywhere.
        self.source = (start + 28 * np.arange(LENGTH).reshape(-1, 1, 1, 1)) % 128
        self.source[:, 0, :2] = np.array([[220], [5]])
        self.source = self.source.astype(np.uint8)

        # A JPEG's colours run into each other at the edges of the squares.
        inner = np.pad(np.ones((SQUARE - 2,) * 2, bool), 1, constant_values=channels == 1)
        self.sharp = np.tile(inner, shape[1:3])

    @functools.lru_cache(maxsize=None)
    def squares(self, recipe, view="result"):
        """Of each frame."""
        if view != "result":
            return self.source if view == "source" else self.source + recipe.offset
        squares = np.minimum(greyed(self.source + recipe.offset), recipe.limit)
        squares = squares[:, ::-1] if FLIP in ENDINGS[recipe.ending] else squares
        return 255 - squares if INVERT in ENDINGS[recipe.ending] else squares

    @functools.lru_cache(maxsize=None)
    def numbers(self, recipe):
        """Of the results, by the hash of their bytes."""
        return {hash(frame.tobytes()): n for n, frame in enumerate(enlarge(self.squares(recipe)))}

    def find_bytes(self, data, recipe):
        return self.numbers(recipe).get(hash(data))

    def find_jpeg(self, picture, view, recipe):
        squares = self.squares(recipe, view)
        picture = np.atleast_3d(picture).astype(np.int16)
        middles = picture[SQUARE // 2 :: SQUARE, SQUARE // 2 :: SQUARE]
        number = int(np.abs(squares - middles).max(axis=(1, 2, 3)).argmin())
        error = np.abs(enlarge(squares[number]) - picture)[self.sharp].max()
        return number if error <= JPEG_ERROR else None

    def find_row(self, points, recipe):
        """`points` list the top row of a grey result."""
        for number, squares in enumerate(self.squares(recipe)):
            row = squares[0, :, 0].repeat(SQUARE).tolist()
            if points == [[x, 0, level] for x, level in enumerate(row)]:
                return number
        return None


def is_filler(picture):
    distances = np.abs(picture.astype(np.int16)[..., np.newaxis] - FILLER_LEVELS)
    return distances.min(axis=-1).max() <= JPEG_ERROR


class Judge:
    """Follows one output through the recipes that were asked for. It may pass some over, but it
    never goes back to an earlier one."""

    def __init__(self, recipes, position=0):
        self.recipes = recipes  # which another thread adds to
        self.position = position

    def identify(self, find):
        """The number of the frame that `find(recipe)` knows, or None for a torn one."""
        for position in range(self.position, len(self.recipes)):
            if (number := find(self.recipes[position])) is not None:
                self.position = position
                return number
        return None

    @property
    def recipe(self):
        return self.recipes[self.position]
