import math

import numpy as np
import pytest
from support import shared

import gumption as gp
from gumption.navigation.files.scenarios import compare, read_scenario

HEADER = "type octile\nheight 3\nwidth 4\nmap\n"
MAP = HEADER + ".@SW\n.T.O\nG...\n"
LAND = [[1, 0, 1, 0], [1, 0, 1, 0], [1, 1, 1, 1]]


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def costs(source, **options):
    return np.nan_to_num(gp.load_map(source, **options).costs, posinf=0).tolist()


def problem(read, source, **options):
    with pytest.raises(gp.DefinitionError) as caught:
        read(source, **options)
    (only,) = caught.value.problems
    return only


def test_a_moving_ai_path_is_in_cell_indices_and_unsmoothed(write):
    path = gp.load_map(write("a.map", MAP)).find_path((0, 0), (2, 0))
    assert path.array.tolist() == [[0, 0], [0, 1], [0, 2], [1, 2], [2, 2], [2, 1], [2, 0]]
    assert path.length == 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [MAP.strip(), MAP.replace("\n", " \r\n"), f"\n{MAP}\n\n"])
def test_a_map_reads_the_same_however_it_was_saved(write, text, encoding):
    assert costs(write("A.MAP", text, encoding)) == LAND


def test_options_change_the_terrain_and_units(write):
    file = write("a.map", MAP)
    assert costs(file, walls="@O", costs={"S": 3})[:2] == [[1, 0, 3, 1], [1, 1, 1, 0]]
    assert costs(file, costs={"W": 5})[0] == [1, 0, 1, 5]
    assert gp.load_map(file, cell_size=10).find_path((1, 1), (1, 11)).array.tolist() == [[5, 5], [5, 15]]


def test_a_map_that_is_cut_anywhere_is_refused(write):
    for end in range(len(MAP) - 1):
        assert problem(gp.load_map, write("a.map", MAP[:end])).file.endswith("a.map")


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        (HEADER + "....\n...\n....", 6, "width of 3, and the header says 4"),
        (HEADER + "....\n.....\n....", 6, "width of 5"),
        (HEADER + "....\n" * 2, 6, "2 rows, and the header says 3"),
        (HEADER + "....\n" * 5, 8, "5 rows"),
        (MAP.replace("G", "?"), 7, "'?' is no kind of terrain"),
        (MAP.replace("3", "-3"), 2, "above 0"),
        (MAP.replace("3", "999999999"), 7, "3 rows"),
        (MAP.replace("width 4\n", ""), 3, "no width"),
        (MAP.replace("octile", "hex"), 1, "does not belong"),
    ],
)
def test_a_mistake_in_a_map_names_its_line(write, text, line, message):
    found = problem(gp.load_map, write("a.map", text))
    assert (found.line, message in found.message) == (line, True)


def test_art_arrays_and_their_files_agree(write, tmp_path):
    art = "\n    .#.#\n    .#.#\n    ....\n  "
    np.save(tmp_path / "a.npy", np.asfortranarray(np.array(LAND, bool)))
    for source in art, art.split(), write("a.txt", art), LAND, np.array(LAND, ">f4"), str(tmp_path / "a.npy"):
        assert costs(source) == LAND


def test_spaces_can_be_floor():
    assert costs("# ~\n#  \n", costs={"~": 2}) == [[0, 1, 2], [0, 1, 1]]


def test_an_array_can_hold_kinds_of_tile():
    assert costs([[0, 1, 2, -1]], walls=[1, -1], costs={2: 4}) == [[1, 0, 4, 0]]


def test_ragged_art_names_its_line(write):
    assert problem(gp.load_map, write("a.txt", "\n...\n..\n...")).line == 3


@pytest.mark.parametrize(
    "array", [np.array([[{}]]), np.ones(3), np.ones((0, 3)), np.array([["a"]]), [[math.nan]], [[-1]]]
)
def test_a_npy_file_must_hold_a_table_of_costs(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert problem(gp.load_map, tmp_path / "a.npy").file.endswith("a.npy")


def test_a_npy_file_that_is_cut_anywhere_is_refused(tmp_path):
    np.save(file := tmp_path / "a.npy", np.array(LAND, bool))
    data = file.read_bytes()
    for end in range(len(data)):
        file.write_bytes(data[:end])
        assert "not a whole NumPy array" in problem(gp.load_map, file).message


def test_a_map_is_passed_through():
    level = gp.load_map(LAND)
    assert gp.load_map(level) is level
    with pytest.raises(gp.UsageError, match="already made"):
        gp.load_map(level, y_up=True)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (3, {}, "not int"),
        ([[1, 1], [1]], {}, "same length"),
        (LAND, {"neighbors": 4}, 'Did you mean "neighbours"'),
        (LAND, {"walls": "#"}, "must name numbers"),
        ("..\n..", {"walls": 1}, "must be characters"),
        ("..\n..", {"costs": {".": -1}}, "0 or more"),
        ("level.png", {}, "not the name of a map file"),
        ("absent.map\n", {}, "not the name of a map file"),
        ("absent.map", {}, "no such file"),
        ("absent.npy", {}, "no such file"),
    ],
)
def test_a_bad_source_or_option_is_explained(source, options, message):
    with pytest.raises(gp.GumptionError, match=message):
        gp.load_map(source, **options)


@pytest.mark.parametrize(
    "text",
    [
        "version 1\n\n0\tmy maps/a.map\t4\t3\t0\t0\t2\t1\t5\n",
        "version 1.0\n0 a.map 4 3 0 0 2 1 5.00",
        "start_x\tstart_y\tgoal_x\tgoal_y\tlength\n0.0\t0.0\t2.0\t1.0\t5.0\n",
    ],
)
def test_each_spelling_of_a_scenario_is_read(write, text):
    scenario = read_scenario(write("a.scen", text))
    assert [*scenario.starts[0], *scenario.goals[0], *scenario.lengths] == [0, 0, 2, 1, 5]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("", 0),
        (MAP, 1),
        ("version 1\n", 0),
        ("version 1\n0 a 4 3 0 0 2", 2),
        ("version 1\n0 a 4 3 0 0 2 1 nan", 2),
    ],
)
def test_a_mistake_in_a_scenario_names_its_line(write, text, line):
    assert problem(read_scenario, write("a.scen", text)).line == line


@pytest.mark.parametrize(("name", "skipped"), [("arena", 0), ("bloodvenomfalls", 31), ("moonglade", 12)])
def test_real_scenarios_have_their_published_lengths(name, skipped):
    file = shared(f"corpus/movingai/{name}.map")
    result = compare(gp.load_map(file), read_scenario(f"{file}.scen"))
    assert (result.checked > 100, result.skipped, result.mismatches) == (True, skipped, [])
