"""Random changes to bytes, text, XML and plain data. Each takes a `random.Random` and gives a changed copy."""

import copy
import math
import re
from xml.etree import ElementTree

import msgspec
import numpy as np

WHOLE = [0, 1, -1, 2, 3, 7, 255, 65536, 2**31 - 1, 2**31, 2**32, 2**53, 2**63 - 1, -(2**63), 2**64 - 1]
REAL = [
    0.0,
    -0.0,
    0.5,
    -1.5,
    1e-9,
    5e-324,
    1e6,
    1e9,
    1e18,
    1e39,
    1e308,
    -1e308,
    math.inf,
    -math.inf,
    math.nan,
]
OTHER = [None, True, False, "", "x", "é\0", "1", "a.b", "9" * 400, [], {}, [[]], [None], [1, 2], {"x": 1}]
WORDS = [
    *map(str, WHOLE + REAL),
    "",
    "9" * 5000,
    "1e999",
    "0x" + "f" * 300,
    "²",
    "true",
    "null",
    "''",
    "'\\u",
]
WORDS += [*"()[]{}'\",.;:?!~@&|^%*/+-=<>\\\n", "==", ":=", "..", "&&", "(" * 300, "-" * 3000, "1+" * 2000]
_TOKEN = re.compile(r"\d+\.?\d*|\w+|\S")
_NUMBER = re.compile(r"-?\d+\.?\d*")


def _times(random):
    return range(random.choice([1, 1, 1, 2, 3]))


def mutate_bytes(random, data):
    data = bytearray(data)
    for _ in _times(random):
        at = random.randrange(len(data) + 1)
        end = at + random.choice([1, 1, 1, 4, 8, 40, len(data)])
        piece = data[at:end]
        data[at:end] = random.choice([b"", piece * 2, random.randbytes(len(piece)), b"\xff" * len(piece)])
    return bytes(data)


def mutate_text(random, text, donors=()):
    """Changes one word or number. `donors` are other texts to take words from."""
    tokens = list((_NUMBER if random.random() < 0.4 else _TOKEN).finditer(text))
    if not tokens or random.random() < 0.1:
        return random.choice(WORDS)
    token, donor = random.choice(tokens), random.choice([text, *donors])
    word = random.choice(_TOKEN.findall(donor) or [""])
    number = str(random.choice([*WHOLE, *REAL, random.randint(-9, 40), random.uniform(-40, 40)]))
    options = [number] * 4 if token[0][-1].isdigit() else [word, word, f"({donor})"]
    new = random.choice([*options, "", f"{token[0]} {word}", random.choice(WORDS)])
    return text[: token.start()] + new + text[token.end() :]


def mutate_lines(random, text):
    lines = text.split("\n")
    for _ in _times(random):
        at = random.randrange(len(lines))
        changed = [mutate_text(random, lines[at], lines)]
        lines[at : at + 1] = random.choice(
            [changed, changed, changed, [""], [lines[at], random.choice(lines)]]
        )
    return "\n".join(lines)


def mutate_xml(random, text):
    root = ElementTree.fromstring(text)
    for _ in _times(random):
        elements = list(root.iter())
        one, other = random.choice(elements), random.choice(elements)
        values = [value for element in elements for value in element.attrib.values()]
        choice = random.random()
        if choice < 0.6 and one.attrib:
            key = random.choice(list(one.attrib))
            one.set(key, mutate_text(random, one.get(key), values))
        elif choice < 0.68 and one.attrib:
            del one.attrib[random.choice(list(one.attrib))]
        elif choice < 0.78 and other.attrib:
            one.set(random.choice(list(other.attrib)), random.choice(values))
        elif choice < 0.84 and len(one):
            one.remove(random.choice(one))
        elif choice < 0.92:
            one.insert(random.randint(0, len(one)), copy.deepcopy(other))
        elif choice < 0.96:
            one.tag = other.tag
        else:
            one.text = mutate_text(random, one.text or "")
    return ElementTree.tostring(root, encoding="unicode")


def mutate_data(random, data):
    """A place is chosen by its path without list indices, so that a long list gets no more than its share."""
    box = [_copied(data)]
    for _ in _times(random):
        groups = {}
        _collect(box, (), groups)
        holder, key = random.choice(random.choice(list(groups.values())))
        other, its_key = random.choice(random.choice(list(groups.values())))
        choice = random.random()
        if choice < 0.1 and holder is not box:
            del holder[key]
        elif choice < 0.18 and isinstance(holder, list):
            holder.insert(key, _copied(holder[key]))
        elif choice < 0.18 and isinstance(other, dict):
            holder[its_key] = _copied(other[its_key])
        elif choice < 0.26:
            holder[key] = _copied(other[its_key])
        elif choice < 0.38:
            holder[key] = _copied(random.choice(OTHER + REAL))
        else:
            holder[key] = _changed(random, holder[key], other[its_key])
    return box[0]


def mutate_array(random, array):
    array = array.copy()
    if not array.size or not array.ndim:
        return np.ones([length + 1 for length in array.shape], array.dtype)
    axis = random.randrange(array.ndim)
    at, choice = random.randrange(array.shape[axis]), random.random()
    if choice < 0.08:
        return np.delete(array, at, axis)
    if choice < 0.16:
        return np.insert(array, at, array.take(at, axis), axis)
    value = random.choice([*WHOLE, *REAL, *random.choices(array.ravel().tolist(), k=10)])
    where = [random.randrange(length) for length in array.shape]
    if choice < 0.4:
        where[axis] = slice(None)
    with np.errstate(all="ignore"):
        array[tuple(where)] = np.float64(value).astype(array.dtype)
    return array


def _copied(data):
    """Unlike `deepcopy`, it parts what YAML's aliases share."""
    if isinstance(data, dict):
        return {key: _copied(value) for key, value in data.items()}
    return [_copied(item) for item in data] if isinstance(data, list | tuple) else data


def _is_packed_array(value):
    return isinstance(value, list) and [*map(type, value)] == [str, list, bytes]


def _collect(holder, path, groups):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        own = (*path, key if isinstance(holder, dict) else None)
        groups.setdefault(own, []).append((holder, key))
        if _is_packed_array(holder[key]):  # Its cells are many values, so it is chosen more often.
            groups.update({(*own, share): groups[own] for share in range(8)})
        elif isinstance(holder[key], dict | list):
            _collect(holder[key], own, groups)


def _changed(random, value, donor):
    if isinstance(value, msgspec.msgpack.Ext):
        inner = mutate_data(random, msgspec.msgpack.decode(value.data))
        return msgspec.msgpack.Ext(value.code, msgspec.msgpack.encode(inner))
    if _is_packed_array(value):
        array = mutate_array(random, np.frombuffer(value[2], value[0]).reshape(value[1]))
        return [value[0], list(array.shape), array.tobytes()]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        near = [value + 1, value - 1, -value] if abs(value) < 2**62 else []
        return random.choice([*WHOLE, *REAL, *near * 3])
    if isinstance(value, str):
        return mutate_text(random, value, [donor] if isinstance(donor, str) else [])
    if isinstance(value, bytes):
        return mutate_bytes(random, value)
    if isinstance(value, list):
        return random.choice([value[::-1], _copied(value * 2), value[:-1], []])
    return _copied(random.choice(OTHER))
