import pytest

import gumption as gp
from gumption.documents.xml_reader import read_xml


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "a.xml").write_bytes(text.encode(encoding))
        return read_xml(path)

    return read


def test_elements_and_attributes_know_their_lines_and_columns(read):
    root = read(
        '<a xmlns="urn:a" xmlns:e="urn:e">é😀<e:b x="1>" e:y = \'&lt;\'\r\n  z="3"/>t<![CDATA[<]]></a>'
    )
    (child,) = root.children
    assert (root.tag, root.namespace, root.attributes, root.text) == ("a", "urn:a", {}, "é😀t<")
    assert (child.tag, child.namespace, child.at.line, child.at.column) == ("b", "urn:e", 1, 36)
    found = {key: (doc.value, doc.at.line, doc.at.column) for key, doc in child.attributes.items()}
    assert found == {"x": ("1>", 1, 43), "{urn:e}y": ("<", 1, 54), "z": ("3", 2, 5)}


@pytest.mark.parametrize(
    ("declared", "actual", "name"),
    [
        ("windows-1252", "cp1252", "café€"),
        ("Shift_JIS", "shift_jis", "衛兵"),
        ("UTF-16", "utf-16", "café"),
        ("UTF-16", "utf-8", "café"),
        ("ISO-8859-1", "utf-8-sig", "café"),
    ],
)
def test_the_text_is_decoded_as_it_was_written(read, declared, actual, name):
    root = read(f'<?xml version="1.0" encoding="{declared}"?><a name="{name}"/>', actual)
    assert root.attributes["name"].value == name


def test_a_doctype_that_names_a_file_is_not_followed(read, tmp_path):
    (tmp_path / "a.dtd").write_text('<!ATTLIST a x CDATA "1">')
    assert read('<!DOCTYPE a SYSTEM "a.dtd"><a/>').attributes == {}


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 0, "empty"),
        ("<a>\n<b>\n</a>", 3, "expected </b>"),
        ("<a>\n<b>\n", 2, "<b> is never closed"),
        ('<a>\n<b c="x && y"/></a>', 2, "not valid XML"),
        ('<a b="1"\nb="2"/>', 2, "twice"),
        ("<a/>\n<a/>", 2, "follows the root"),
        ('<!DOCTYPE a [\n<!ENTITY e "x">]><a>&e;</a>', 2, 'entity "e"'),
        ('<!DOCTYPE a [\n<!ENTITY e SYSTEM "b.txt">]><a>&e;</a>', 2, 'entity "e"'),
        ('<!DOCTYPE a SYSTEM "a.dtd">\n<a>&e;</a>', 2, 'entity "e"'),
        ('<!DOCTYPE a SYSTEM "a.dtd">\n<a b="&e;"/>', 2, 'entity "e"'),
        ('<!DOCTYPE a [<!ATTLIST a b CDATA "1">]><a/>', 1, "ATTLIST"),
        ('<?xml version="1.0" encoding="klingon"?><a/>', 1, '"klingon" is not known'),
        ('<?xml version="1.0" encoding="ascii"?>\n<a b="é"/>', 2, "declares ascii"),
        pytest.param("<a>" * 5000, 1, "deeper", id="deep"),
    ],
)
def test_a_mistake_says_where_and_why(read, text, line, message):
    with pytest.raises(gp.DefinitionError) as caught:
        read(text)
    (problem,) = caught.value.problems
    assert problem.line == line and message in problem.message


def test_an_unknown_root_element_is_named(tmp_path):
    (path := tmp_path / "a.xml").write_text("<svg/>")
    with pytest.raises(gp.DefinitionError, match="root element <svg>"):
        gp.World().load(path)
