"""A step is addressed by its index, its id or its name."""

import pytest

from server_rig import PATTERN

FIRST = {"op": "threshold", "value": 1}
SECOND = {"op": "threshold", "value": 2, "name": "mask"}


def steps(site, camera="front"):
    return [(step["@id"], step["value"]) for step in site.describe(camera)["chain"]]


@pytest.fixture
def entry(site):
    made = site.add("front", PATTERN, (FIRST, SECOND))
    site.serve()
    return made


@pytest.mark.parametrize("address", ["1", "@2", "mask"])
def test_each_address_reaches_the_step(site, entry, address):
    assert site.tune(address, {"value": 255}).status == 200
    assert steps(site) == [("@1", 1), ("@2", 255)]
    assert site.picture(address).max() == 0 < site.picture("@1").max()


def test_an_id_follows_its_step_through_reloads_tuning_and_saving(site, entry):
    entry["chain"] = ({"op": "threshold", "value": 3}, FIRST, SECOND)
    site.reload()
    assert site.tune("@1", {"value": 9}).status == 200
    wanted = [("@3", 3), ("@1", 9), ("@2", 2)]
    assert steps(site) == wanted
    assert site.ask("POST", "/api/save").status == 200 and steps(site) == wanted

    site.reload(site.config.read_text().replace('"front"', '"door"'))
    assert steps(site, "door") == wanted


def test_an_id_that_is_gone_stays_gone(site, entry):
    entry["chain"] = (SECOND,)
    site.reload()
    entry["chain"] = (FIRST, SECOND)
    site.reload()
    site.tune("@1", {"value": 9}).refused(404, 'no step "@1"')

    site.entries[0] = {"name": "back", "source": {"pattern": "bars"}}
    site.reload()
    site.entries.append(entry)
    site.reload()
    assert steps(site) == [("@4", 1), ("@5", 2)]


def test_the_view_of_an_id_that_is_gone_is_not_found(site, entry):
    site.get("/cameras/front/snapshot.jpg?view=@3").refused(404, 'no step "@3"')


def test_a_parameter_may_be_named_id_or_from(site):
    parameters = {name: {"value": 1, "min": 0, "max": 9} for name in ("id", "from")}
    plugin = {"op": "plugin", "file": site.build / "tests/plugin/step.so", "parameters": parameters}
    site.add("front", PATTERN, (plugin,))
    site.serve()

    assert site.tune("@1", {"id": 2, "from": 3}).status == 200
    (step,) = site.describe()["chain"]
    assert (step["@id"], step["id"], step["from"]) == ("@1", 2, 3)
