"""Seeded random chains with a private fill that covers a secret, and all that earlier steps make
of it."""

import cv2
import numpy as np

from daemon_pictures import photo

WIDTH, HEIGHT = 160, 120
SECRET = np.s_[44:70, 60:96]
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def scene(secret):
    """The same photo for any number, but for the secret."""
    picture = photo(width=WIDTH, height=HEIGHT).copy()
    noise = np.random.default_rng(secret).integers(0, 2, (7, 9, 1), np.uint8) * 255
    picture[SECRET] = noise.repeat(4, 0).repeat(4, 1)[:26]
    return picture


class Chain:
    def __init__(self, rng, plugin):
        self.rng, self.plugin = rng, plugin
        self.steps, self.bases = [], {}
        self.reach = np.zeros((HEIGHT, WIDTH), np.uint8)  # where the secret may show
        self.reach[SECRET] = 255
        self.fill = None

        for _ in range(rng.randint(0, 4)):
            self.add_step()
        x, y, width, height = cv2.boundingRect(self.reach)
        self.fill = len(self.steps)
        color = [rng.randrange(256) for _ in "BGR"]
        self.steps.append(dict(op="fill", x=x, y=y, width=width, height=height, color=color))
        for _ in range(rng.randint(1, 4)):
            self.add_step()
        self.steps += [self.threshold(), rng.choice([self.overlay, self.keep])()]

    def add_step(self):
        draws = [self.stencil, self.threshold, self.overlay, self.keep, self.motion]
        draws += [self.turn, self.crop, self.resize, self.code]
        draws += [draw for draw in (self.select, self.blobs) if not self.has(draw.__name__)] * 2
        step = self.rng.choice(draws)()
        if self.rng.random() < 0.5:
            step["name"] = f"step{len(self.steps)}"
            self.bases[step["name"]] = self.reach.shape
        self.steps.append(step)

    def has(self, op):
        return any(step["op"] == op for step in self.steps)

    def spread(self, size):
        self.reach = cv2.dilate(self.reach, np.ones((size, size), np.uint8))

    def base(self):
        """Before the fill, one from before a move is refused."""
        moves = [n for n, step in enumerate(self.steps) if step["op"] in MOVES]
        first = max(moves, default=0) if self.fill is None else 0
        names = [name for name, shape in self.bases.items() if shape == self.reach.shape]
        name = self.rng.choice([None, *(name for name in names if int(name[4:]) >= first)])
        return {"base": name} if name else {}

    def stencil(self):
        op = self.rng.choice(["gaussian", "median", "erode", "dilate", "sobel"])
        size = 3 if op == "sobel" else self.rng.choice([3, 5])
        self.spread(size)
        return {"op": op} if op == "sobel" else {"op": op, "size": size}

    def threshold(self):
        """Before the fill, Otsu's level may depend on the secret."""
        values = [self.rng.randint(60, 190)] + ["otsu"] * (self.fill is not None)
        mode = self.rng.choice(["binary", "binary_inv", "tozero"])
        return {"op": "threshold", "value": self.rng.choice(values), "mode": mode}

    def overlay(self):
        return {"op": "overlay", "opacity": 0.4, **self.base()}

    def keep(self):
        return {"op": "keep", **self.base()}

    def motion(self):
        return {"op": "motion", "rate": self.rng.choice([0, 0.05])}

    def select(self):
        return {"op": "select", "low": 200, "max_count": 20}

    def blobs(self):
        return {"op": "blobs", "draw": self.rng.random() < 0.5, **self.base()}

    def code(self):
        return {"op": "plugin", "file": self.plugin, "argument": f"n{len(self.steps)}"}

    def turn(self):
        if degrees := self.rng.choice([0, 0, 90, 180, 270]):
            self.reach = cv2.rotate(self.reach, TURNS[degrees])
            return {"op": "rotate", "degrees": degrees}
        axis = self.rng.choice(["vertical", "horizontal"])
        self.reach = cv2.flip(self.reach, int(axis == "horizontal"))
        return {"op": "flip", "axis": axis}

    def crop(self):
        x, y = self.rng.randint(0, 8), self.rng.randint(0, 8)
        self.reach = self.reach[y:-2, x:-2].copy()
        height, width = self.reach.shape
        return {"op": "crop", "x": x, "y": y, "width": width, "height": height}

    def resize(self):
        size = self.rng.choice([(WIDTH, HEIGHT), (130, 110), (200, 150)])
        self.spread(3)
        self.reach = (cv2.resize(self.reach, size) > 0).astype(np.uint8) * 255
        self.spread(3)
        return {"op": "resize", "width": size[0], "height": size[1]}

    def with_fill(self, **changes):
        steps = list(self.steps)
        steps[self.fill] = {**steps[self.fill], **changes}
        return tuple(steps)

    def without_fill(self):
        return tuple(self.steps[: self.fill] + self.steps[self.fill + 1 :])


MOVES = "crop", "flip", "rotate", "resize"
