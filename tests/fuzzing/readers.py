"""For each reader: how to make a damaged file, load it, and use what loads."""

import base64
import contextlib
import io
import itertools
import json
import struct
import zlib

import msgspec
import xxhash
from fuzzing import seeds
from fuzzing.mutations import mutate_array, mutate_bytes, mutate_data, mutate_lines, mutate_xml

import gumption as gp
from gumption.documents.frames import frame, read_frame
from gumption.documents.plain import pack_array, unpack_array
from gumption.timeline.recordings import file as recordings


def use_world(world):
    world.step(4)
    for agent in {agent.kind: agent for agent in world.entities()}.values():
        with contextlib.suppress(gp.GumptionError):
            str(agent.why())


def use_map(level):
    points = [(1, 3, 1), (5, 0, 5)] if level.dimensions == 3 else [(0.5, 0.5), (3.5, 2.5)]
    level.find_path(*points, partial=True)
    level.find_path(*points, radius=0.3)
    level.line_of_sight(*points)
    level.reachable(points[0], 4)
    repr((level.links, level.terrain_at(points[1]), [marker.pos for marker in level.markers]))
    world = gp.World(map=level, dimensions=level.dimensions)
    world.load({"kind": "bot", "body": {"speed": 5, "radius": 0.2}, "brain": {"move_to": list(points[1])}})
    world.spawn("bot", pos=points[0])
    use_world(world)
    world.map.add_link(*points)
    use_world(world.fork())


class Reader:
    """`make` gives a file's suffix and content. `state` is what a refused file must leave as it is."""

    def __init__(self, folder):
        self.folder = folder

    def state(self):
        return None

    def reset(self):
        """Called before a case if the one before it was not simply refused."""


class Obj(Reader):
    use = staticmethod(use_map)

    def make(self, random):
        return ".obj", mutate_lines(random, seeds.OBJ).encode()

    def load(self, path):
        return gp.load_map(path)


class Gltf(Obj):
    def make(self, random):
        arrays, document = [seeds.GLTF_POINTS, seeds.GLTF_CORNERS], seeds.GLTF
        if in_arrays := random.random() < 0.25:
            at = random.randrange(2)
            arrays[at] = mutate_array(random, arrays[at])
        data, is_binary = b"".join(array.tobytes() for array in arrays), random.random() < 0.5
        if not is_binary:
            uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
            document = document | {"buffers": [{"byteLength": len(data), "uri": uri}]}
        text = json.dumps(document if in_arrays else mutate_data(random, document)).encode()
        if not is_binary:
            return ".gltf", text
        parts = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", data)
        body = b"".join(struct.pack("<I4s", len(part), type_) + part for type_, part in parts)
        return ".glb", struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


class Gummap(Obj):
    def __init__(self, folder):
        self.files = []
        for level in seeds.maps():
            gp.save_map(level, path := folder / "seed.gummap")
            self.files.append(path.read_bytes())

    def make(self, random):
        data = random.choice(self.files)
        body = msgspec.msgpack.encode(mutate_data(random, msgspec.msgpack.decode(data[28:])))
        return ".gummap", data[:12] + struct.pack("<QQ", len(body), xxhash.xxh3_64_intdigest(body)) + body


class Tiled(Obj):
    def make(self, random):
        layout = random.choice(seeds.ORIENTATIONS), random.choice("xy"), random.randrange(2)
        if random.random() < 0.5:
            return ".tmx", mutate_xml(random, seeds.tmx(*layout)).encode()
        return ".tmj", json.dumps(mutate_data(random, seeds.tmj(*layout))).encode()

    def load(self, path):
        return gp.load_map(path, walls=["fence", "collision"], terrain=seeds.TERRAIN, cell_size=1)


class Ldtk(Obj):
    def make(self, random):
        return ".ldtk", json.dumps(mutate_data(random, seeds.LDTK)).encode()

    def load(self, path):
        return gp.load_map(path, walls=["fence", "1"], terrain=seeds.TERRAIN, cell_size=1)


class Scxml(Reader):
    suffix, own, pattern = ".scxml", seeds.SCXML, "scxml-w3c/*.scxml"

    def __init__(self, folder):
        self.others = seeds.corpus(self.pattern)

    def reset(self):
        self.world = gp.World(tick_rate=10)

    def state(self):
        return self.world.checksum(), self.world.kinds

    def make(self, random):
        text = random.choice(self.others) if self.others and random.random() < 0.3 else self.own
        return self.suffix, mutate_xml(random, text).encode()

    def load(self, path):
        return self.world.load(path)

    def use(self, kind):
        self.world.spawn(kind).signal("go", word="x")
        use_world(self.world)


class Btcpp(Scxml):
    suffix, own, pattern = ".xml", seeds.BTCPP, "btcpp/groot/*.xml"


class Definitions(Reader):
    use = staticmethod(use_world)

    def __init__(self, folder):
        self.demos = [seeds.demo("colony"), seeds.demo("skirmish")]

    def make(self, random):
        text = json.dumps(mutate_data(random, random.choice(self.demos)))
        # JSON is read much faster, but only YAML has numbers that are not finite.
        yaml = text.replace("NaN", ".nan").replace("Infinity", ".inf")
        return ".json" if yaml == text else ".yaml", yaml.encode()

    def load(self, path):
        return gp.load_scenario(path)


class Saves(Reader):
    """The world is the colony, with edits to its map."""

    head, suffix = 15, ".gump"

    def __init__(self, folder):
        self.world = seeds.busy_colony()
        self.world.save(file := io.BytesIO())
        self.start = file.getvalue()
        self.files = self.written()

    def written(self):
        return [self.start]

    def reset(self):
        self.world.resume(io.BytesIO(self.start))

    def state(self):
        return self.world.checksum()

    def make(self, random):
        data = random.choice(self.files)
        body = read_frame(io.BytesIO(data[self.head :]))
        if (choice := random.random()) < 0.5:
            table = random.choice(sorted(body["state"]["tables"].values(), key=_width)[-2:])
            table["cells"] = pack_array(mutate_array(random, unpack_array(table["cells"])))
        elif choice < 0.9:
            body["state"] = mutate_data(random, body["state"])
        else:
            body = mutate_data(random, body)
        return self.suffix, data[: self.head] + frame(body)

    def load(self, path):
        return self.world.resume(path)

    def use(self, _):
        use_world(self.world)
        self.world.save(io.BytesIO())


class Agents(Saves):
    suffix = ".agent"

    def written(self):
        agents = [agent for kind in ("colonist", "raider", "camp") for agent in self.world.entities(kind)]
        for agent, file in zip(agents, files := [io.BytesIO() for _ in agents], strict=True):
            self.world.save_agent(agent, file)
        return [file.getvalue() for file in files]

    def load(self, path):
        return self.world.restore_agent(path, {one.id: one for one in self.world.entities()})


class Recordings(Reader):
    def __init__(self, folder):
        self.files = []
        for number, level in enumerate(seeds.maps()):
            seeds.record(level, path := folder / f"seed{number}.rec")
            data = path.read_bytes()
            self.files.append([(chunk, _body_of(data, chunk)) for chunk in recordings.list_chunks(path)])

    def make(self, random):
        chunks = list(random.choice(self.files))
        chunk, body = chunks[at := random.randrange(len(chunks))]
        changed = [(chunk, mutate_data(random, body))]
        moved = [(chunk._replace(tick=random.choice([-1, 0, chunk.tick + 1, 2**63 - 1])), body)]
        chunks[at : at + 1] = random.choice([*[changed] * 20, moved, [], [chunks[at], random.choice(chunks)]])
        parts = (recordings.encode_chunk(one.type, body, one.tick, one.checksum) for one, body in chunks)
        return ".rec", b"".join(itertools.chain([recordings.signature()], parts))

    def load(self, path):
        recording = gp.open_recording(path)
        return recording, recording.world_at(recording.ticks[-1])

    def use(self, loaded):
        recording, world = loaded
        str(recording.why(1, recording.ticks[-1] - 1))
        recording.verify()
        use_world(world)


def _width(table):
    return len(table["columns"])


def _body_of(data, chunk):
    return msgspec.msgpack.decode(zlib.decompress(data[chunk.offset : chunk.offset + chunk.stored]))


READERS = {
    reader.__name__.lower(): reader
    for reader in (Obj, Gltf, Gummap, Tiled, Ldtk, Agents, Saves, Recordings, Scxml, Btcpp, Definitions)
}


def damaged_file(reader, random):
    suffix, data = reader.make(random)
    return suffix, mutate_bytes(random, data) if random.random() < 0.08 else data
