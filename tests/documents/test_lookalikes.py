"""Files from word processors, web pages, input methods, macOS and Windows."""

import unicodedata

import pytest

import gumption as gp
from gumption.core.errors import Source
from gumption.documents.read import parse_document
from gumption.documents.write import dump

WATER = "น้ำ"  # Python's parser reads its last letter as two others.


def apart(text):
    return unicodedata.normalize("NFD", text)


def loaded(folder, text, name="a.yaml"):
    (folder / name).write_text(text, encoding="utf-8")
    world = gp.World()
    world.load(folder / name)
    return world


def emitted(world, ticks=1):
    world.spawn("k")
    return [event.name for _ in range(ticks) for event in world.step()]


def test_accents_mean_the_same_whether_joined_or_apart(tmp_path):
    text = "kind: k\nfields: {mood: {one_of: [fâché, 한]}, word: é}\n"
    brain = f"""brain: [{{check: 'mood == fâché and word == "{apart("é")}"'}}, {{emit: {apart("été")}}}]"""
    assert emitted(loaded(tmp_path, apart(text) + brain)) == ["été"]


def test_an_ideograph_or_symbol_is_never_swapped_for_its_twin():
    text = "\ufa19 \u2126 \xb5 \u3070"
    assert parse_document(Source("a", text), "yaml").value == text


def test_names_that_python_folds_work_as_they_are_written(tmp_path):
    world = loaded(
        tmp_path,
        f"kind: k\ntags: [{WATER}]\nfields: {{µ: 1, near: {{type: entity}}, drink: {{one_of: [tea, {WATER}]}}}}\n"
        f"brain: {{set: {{µ: µ + 1, drink: {WATER}, near: 'nearest({WATER}, 5)'}}}}",
    )
    first, second = world.spawn("k"), world.spawn("k")
    first["µ"] = 5
    world.step()
    assert (first["µ"], first.drink, first.near) == (6, WATER, second)


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", "\t", " \t "])
def test_any_space_parts_the_words_of_an_expression(tmp_path, space):
    text = f"kind: k\nfields: {{a: 'x\xa0y'}}\nbrain:\n- check: 2{space}> 1 and a == 'x\xa0y'\t# why\n- emit: seen\t\n"
    assert emitted(loaded(tmp_path, text)) == ["seen"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "brain: {emit: \u201chello\u201d}", "curly quotes"),
        ("a.yaml", "brain:\n  emit: hello\xa0", "U+00A0"),
        ("a.yaml", "brain:\n  emit: hello\xa0# why", "U+00A0"),
        ("a.yaml", "fields:\n  hp: 100\u200b", "U+200B"),
        ("a.yaml", "\ufeffbrain: {emit: hello}", "U+FEFF"),
        ("a.yaml", "fields: {hp: \u22125}", "Type - instead"),
        ("a.yaml", "fields: {hp: \uff15}", "Type 5 instead"),
        ("a.yaml", "tags: [a\uff0cb]", "Type , instead"),
        ("a.yaml", "brain:\n  check: 2 \u2265 1", "Type >= instead"),
        ("a.yaml", "brain:\n  check: 1 == \u2018a\u2019", "curly quotes"),
        ("a.yaml", "brain:\n  wait: 1,5s", "a point for decimals"),
        ("a.yaml", "brain:\n  wait: 1m30s", "one unit"),
        ("a.yaml", 'brain:\n  use: "trees\\new.yaml"', "backslash starts an escape"),
        ("a.yaml", "brain:\n  use: C:\\trees\\walk.yaml", "Windows drive"),
        ("a.yaml.txt", "", 'Rename it to "a.yaml"'),
        ("a.toml", "kind = \u201ck\u201d", "curly quotes"),
        ("a.toml", "[fields]\nnivå = 1", "Put the key in quotes"),
        ("a.json", '{"kind"\uff1a "k"}', "Type : instead"),
        ("a.xml", "<root a=\u201c4\u201d/>", "curly quotes"),
        ("a.xml", '<root\xa0a="4"/>', "U+00A0"),
    ],
)
def test_a_stand_in_is_refused_with_what_to_type(tmp_path, name, text, cause):
    with pytest.raises(gp.DefinitionError) as caught:
        loaded(tmp_path, "kind: k\n" * (name == "a.yaml") + text, name)
    assert cause in str(caught.value)


@pytest.mark.parametrize("text", ["\u201cHi,\u201d she said", "a\xa0b", "a \u2013 b", "好\uff0c走"])
def test_prose_stays_as_it_is(text):
    assert parse_document(Source("a", f"about: {text}"), "yaml").plain() == {"about": text}


def test_a_default_with_a_decimal_comma_is_warned_of(tmp_path, caplog):
    loaded(tmp_path, "kind: k\nfields:\n  speed: 1,5")
    assert '"1,5" is not a number' in caplog.text


@pytest.mark.parametrize("syntax", ["yaml", "json"])
@pytest.mark.parametrize("text", [apart("é"), "\n\u0303", "\u201ca\u201d", "\u22125", "a\uff0cb", "a\xa0"])
def test_written_files_keep_such_text(syntax, text):
    value = {text: text, "list": [text]}
    assert parse_document(Source("a", dump(value, syntax)), syntax).plain() == value


@pytest.mark.parametrize("on_disk", [str, apart])
@pytest.mark.parametrize("written", [str, apart])
def test_a_path_is_found_with_either_slash_and_either_kind_of_accent(tmp_path, on_disk, written):
    (folder := tmp_path / on_disk("Bäume")).mkdir()
    (folder / on_disk("Café.YAML")).write_text("emit: found")
    assert emitted(loaded(tmp_path, written("kind: k\nbrain:\n  use: Bäume\\Café.YAML"))) == ["found"]


def test_a_path_that_only_windows_would_find_says_so(tmp_path):
    (tmp_path / "Trees").mkdir()
    if (tmp_path / "trees").exists():
        pytest.skip("this file system ignores letter case")
    with pytest.raises(gp.DefinitionError, match=r'"Trees"\? Letter case matters'):
        loaded(tmp_path, "kind: k\nbrain: {use: trees/walk.yaml}")


def test_each_visible_character_of_a_drawn_map_is_one_cell(tmp_path):
    path = tmp_path / "level.TXT"
    path.write_text(apart("#é\n.#\n"), encoding="utf-8")
    assert gp.load_map(path, costs={"é": 3}).costs.tolist() == [[0, 3], [1, 0]]
    assert gp.load_map("\n\t#.\n\t.#\n\t").costs.tolist() == [[0, 1], [1, 0]]
    for text, cause in ("#\t#\n#.#", "1:2: the map holds a tab"), ("#.\n#\u200b", "2:2: .* U.200B"):
        path.write_text(text, encoding="utf-8")
        with pytest.raises(gp.DefinitionError, match=cause):
            gp.load_map(path)
