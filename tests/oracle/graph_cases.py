"""Chains that branch and join: each new step alone, and seeded random graphs."""

import copy
import random

from oracle import formats, random_chains as draws
from oracle.case import Case, step
from oracle.model import COMBINATIONS, Model, is_lively

MODES = [*COMBINATIONS, "blend"]


def draw_points(width, height, rng):
    """Some cross themselves, and some leave the picture."""
    margin = rng.choice([0, 0, width // 2, 8000 - max(width, height)])
    count = rng.choice([3, 4, 5, 8, 32])
    return [
        [rng.randint(-margin, side - 1 + margin) for side in (width, height)] for _ in range(count)
    ]


def draw_polygon(model, rng):
    points = draw_points(*model.picture.shape[1::-1], rng)
    if rng.random() < 0.5:
        return step("region", points=points, invert=rng.random() < 0.5)
    return step("fill", points=points, color=[rng.randrange(256) for _ in "BGR"], private=False)


def names_that_fit(model):
    size = model.picture.shape[:2]
    return [name for name, (picture, _) in model.branches.items() if picture.shape[:2] == size]


def draw_combine(model, rng):
    mode, others = rng.choice(MODES), names_that_fit(model)
    weight = {"weight": round(rng.random(), 3)} if mode == "blend" else {}
    return step("combine", mode=mode, other=rng.choice(others), **weight)


def draw_paint(model, rng):
    base = rng.choice([None, *(name for name in names_that_fit(model) if name != "source")])
    return step("keep", **({"base": base} if base else {}))


def draw_tile(model, rng):
    names = [rng.choice(list(model.branches)) for _ in range(rng.randint(0, 3))]
    names.insert(rng.randint(0, len(names)), list(model.branches)[-1])
    return step("tile", pictures=names, **rng.choice([{}, {"columns": rng.randint(1, 3)}]))


def draw_image(model, rng):
    height, width = model.picture.shape[:2]
    return step("image", file=f"{width}-{height}-{rng.choice([1, 3])}.png")


def draw_halving(model, rng):
    height, width = model.picture.shape[:2]
    return step("resize", width=max(width // 2, 1), height=max(height // 2, 1))


DRAWS = {
    **dict.fromkeys([draws.draw_threshold, draws.draw_range, draws.draw_otsu, draws.draw_blur], 1),
    **dict.fromkeys([draws.draw_turn, draws.draw_crop, draws.draw_motion, draws.draw_plain], 1),
    **dict.fromkeys([draws.draw_gaussian, draws.draw_morphology, draw_polygon, draw_tile], 2),
    **dict.fromkeys([draw_paint, draw_image, draw_halving], 1),
    draw_combine: 7,
}


def draw_step(model, rng, name):
    chooser, source = copy.copy(model), {}
    if rng.random() < 0.35:
        source = {"from": rng.choice(list(model.branches))}
        chooser.take(source["from"])
    drawn = rng.choices(list(DRAWS), DRAWS.values())[0](chooser, rng)
    return {**drawn, **({} if drawn["op"] in ("tile", "image") else source), "name": name}


def random_graph(seed):
    """It ends in a tile of its branches, so that most of them count."""
    rng = random.Random(seed)
    case = Case([], rng.choice(formats.FORMATS), 2, 2, "clouds", None, rng.randrange(40))
    case = case.sized(rng.randint(40, 270), rng.randint(30, 100))
    case = case.but(threads=rng.randint(1, 4), n_frames=2)
    backgrounds, chain = {}, []
    models = [Model(case, planes, backgrounds) for planes in case.frames()]
    for model in models:
        model.start(draws.whole(model.expect_camera()[0]))

    for number in range(rng.randint(4, 12)):
        while len(chain) == number:
            candidate, tried = draw_step(models[-1], rng, f"s{number}"), copy.deepcopy(models)
            for model in tried:
                model.advance(candidate, draws.whole(model.expect_step(candidate)[0]))
            picture = tried[-1].picture
            if 20 <= min(picture.shape[:2]) <= max(picture.shape[:2]) < 700 and is_lively(picture):
                models = tried
                chain.append(candidate)

    ends = [before["name"] for before, after in zip(chain, chain[1:]) if "from" in after]
    if ends and seed % 3:
        chain.append(step("tile", pictures=[chain[-1]["name"], *ends], columns=2))
    return case.but(chain=chain)


def joined(mode, first, second, format):
    """Two flipped pictures of noise hold nearly every pair of levels."""
    chain = [
        step("flip", axis="vertical"),
        {**second, "name": "other"},
        {**first, "from": "source"},
    ]
    return Case([*chain, step("combine", mode=mode, other="other")], format, 2, 2)


def combinations(mode):
    grey, same, mask = step("gray"), step("invert"), step("threshold", value=127)
    pairs = (same, same), (grey, same), (same, grey), (mask, mask)
    cases = [joined(mode, *pair, "BGR3").sized(131, 37) for pair in pairs]
    cases[-1] = cases[-1].but(chain=[*cases[-1].chain, step("median", size=3)])
    return [*cases, joined(mode, same, same, "GREY").sized(1031, 801)]


def polygons():
    rng = random.Random(1)
    sizes = [(61, 43), (5, 3), (1, 1), (260, 70)] * 10
    shapes = [draw_points(*size, rng) for size in sizes]
    shapes[0] = [[4, 4], [30, 20], [4, 4]]
    return [
        Case([step("region", points=points)], "GREY", *size) for points, size in zip(shapes, sizes)
    ]


def tiles():
    chain = [
        step("gray", name="grey"),
        {**step("rotate", degrees=90, name="tall"), "from": "source"},
    ]
    chain += [step("resize", width=9, height=3, name="small", filter="nearest")]
    names = ["source", "grey", "tall", "small"]
    layouts = [(names * 4, 4), (names[::-1], 3), (["grey"], 1), (["grey"], 2), (["grey"] * 3, 1)]
    return [
        Case([*chain, step("tile", pictures=pictures, columns=columns)], format, *size, "clouds")
        for pictures, columns in layouts
        for format, size in (("BGR3", (37, 21)), ("YUYV", (518, 40)))
    ]


GRAPH_STEPS = {
    **{f"combine-{mode}": combinations(mode) for mode in MODES},
    "region": polygons(),
    "tile": tiles(),
}
RANDOM_GRAPHS = {f"graph-{seed}": [random_graph(seed)] for seed in range(30)}
