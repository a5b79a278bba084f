import msgspec
import pytest

from gumption.server.errors import RpcError
from gumption.server.limits import Limits
from gumption.server.service import Service

FIELDS = {
    "bag": {"type": "map", "keys": "text", "of": "int", "max": 2},
    "opinion": {"type": "map", "keys": "entity", "of": "float", "max": 2},
}


def test_maps_go_in_and_come_out():
    service = Service(None, None, Limits())

    def call(method, **params):
        return msgspec.json.decode(msgspec.json.encode(service.call(method, params, False)))

    call("world.create")
    call("world.load", definition={"kind": "a", "fields": FIELDS})
    columns = {"bag": [{"wood": 2}, {}], "opinion": [[[7, 1.5], ["7", -1]], []]}
    call("entities.create", kind="a", ids=[7, "7"], columns=columns)
    assert call("entities.get", ids=[7, "7"], columns=[*columns])["columns"] == columns
    call("entities.update", kind="a", columns={"bag": {"ore": 1.0}})
    for bad in ({"bag": {"a": 1, "b": 1, "c": 1}}, {"opinion": [[[8, 1]], []]}, {"opinion": [[1, 2], []]}):
        with pytest.raises(RpcError):
            call("entities.update", kind="a", columns=bad)
    assert call("entity.get", id="7", fields=["bag"]) == {"bag": {"ore": 1}}
