"""XML as elements with source locations. Entities are never expanded or fetched."""

from __future__ import annotations

import codecs
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from gumption.core.errors import DefinitionError, Location, Problem, Source, mistake
from gumption.documents import files
from gumption.documents.doc import Doc
from gumption.documents.lookalikes import named, remedy
from gumption.documents.reader import Reader
from gumption.documents.text import MAX_BYTES, normalise, read_source

MAX_ELEMENTS = 1_000_000  # A Tiled map may have one for each tile.

_DECLARATION = re.compile(rb"""<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)["']""")
_TAG = re.compile(r"<[^ \t\n/>]+")
_ATTRIBUTE = re.compile(r"""[ \t\n]+([^ \t\n=/>]+)[ \t\n]*=[ \t\n]*("[^"]*"|'[^']*')""")
_OTHER_ENTITY = re.compile(r"&(?!#|(?:lt|gt|amp|quot|apos);)([^;]+);")
_SEPARATOR = "\x01"  # No name or namespace can hold it.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z)"
    r"""|(?P<tag><[\w:.-]++(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+\s*+/?>)|(?<=>)(?P<text>[^<]+)""",
    re.DOTALL,
)
_UNESCAPED = re.compile(r"<|&(?!#?\w+;)|(?<=&)&(?!#|(?:lt|gt|amp|quot|apos);)")
# Noncharacters replace an unescaped & or < while expat parses, one for one, so that no position moves.
_MASKS = {"&": "\ufdd0", "<": "\ufdd1"}
_ENTITY_HINT = "Write the text itself, or a character's number such as &#160;."
_SAVE_HINT = 'Save the file as UTF-8, and declare encoding="UTF-8".'
_ERRORS = {
    expat.errors.XML_ERROR_INVALID_TOKEN: (
        "this is not valid XML",
        "Put straight quotes around a value, and write & as &amp; and < as &lt;.",
    ),
    expat.errors.XML_ERROR_SYNTAX: ("this is not XML", "An XML file starts with <."),
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: ("this is never closed", "Was the file cut short?"),
    expat.errors.XML_ERROR_DUPLICATE_ATTRIBUTE: ("this attribute is given twice", "Remove one of them."),
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: ("an entity here is not one of XML's own five", _ENTITY_HINT),
    expat.errors.XML_ERROR_UNBOUND_PREFIX: ("a prefix here is not declared", 'Add xmlns:PREFIX="...".'),
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: (
        "something follows the root element",
        "A file has one root element. Check the closing tags above.",
    ),
    expat.errors.XML_ERROR_MISPLACED_XML_PI: (
        "the XML declaration is not at the very start of the file",
        "Remove whatever stands before it, even a blank line.",
    ),
}


@dataclass(slots=True, eq=False)
class Element:
    """`tag` has no prefix, and `text` is all the text directly inside.

    An attribute in a namespace has the key `{namespace}name`.
    """

    tag: str
    namespace: str
    attributes: dict[str, Doc]
    at: Location
    children: list[Element] = field(default_factory=list)
    text: str = ""


def read_xml(path: str | os.PathLike[str], repairs: list[Problem] | None = None) -> Element:
    """The root element of a file.

    Given `repairs`, a bare & and a < inside an attribute are read literally, and a warning is added to the list.
    """
    return parse_xml(_legacy_source(path) or read_source(path), repairs)


def parse_xml(source: Source, repairs: list[Problem] | None = None) -> Element:
    reader = _XmlReader(source)
    if repairs is not None:
        repairs += reader.mask_unescaped()
    return reader.document()


def _legacy_source(path: str | os.PathLike[str]) -> Source | None:
    """Decode a file whose declaration names a non-Unicode encoding. None for any other file."""
    name, file = os.fspath(path), Path(path)
    data = files.read_bytes(file, Location(Source(name, path=file)), MAX_BYTES)
    if not (declared := _DECLARATION.match(data)):
        return None
    encoding = declared[1].decode()
    try:
        # Programs often declare UTF-16 and then write UTF-8, so among these the bytes decide.
        if codecs.lookup(encoding).name.startswith(("utf-8", "utf-16", "utf-32")):
            return None
        source = Source(name, normalise(data.decode(encoding, errors="replace")), file)
    except (LookupError, UnicodeError):
        at = Location(Source(name, normalise(declared[0].decode("latin-1")), file), 1, 1, 5)
        raise mistake(at, f'the encoding "{encoding}" is not known', _SAVE_HINT) from None
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        at = Reader(source).at(len(normalise(data[: error.start].decode(encoding, errors="replace"))))
        message = f"the file declares {encoding}, which has no byte 0x{data[error.start]:02X}"
        raise mistake(at, message, _SAVE_HINT) from None
    return source


class _XmlReader(Reader):
    max_values = MAX_ELEMENTS

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.unmask: dict[int, str] = {}
        self.top = Element("", "", {}, Location(source))
        self.open: list[tuple[Element, list[str]]] = [(self.top, [])]
        self.parser = parser = expat.ParserCreate("utf-8", _SEPARATOR)
        parser.ordered_attributes = parser.buffer_text = True
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = lambda text: self.open[-1][1].append(text)
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self.entity
        parser.AttlistDeclHandler = self.attribute_list

    def mask_unescaped(self) -> list[Problem]:
        bare = [
            sign.start()
            for part in _MARKUP.finditer(self.text)
            if part.lastgroup
            for sign in _UNESCAPED.finditer(self.text, part.start() + (part.lastgroup == "tag"), part.end())
        ]
        if not bare or any(mask in self.text for mask in _MASKS.values()):
            return []
        characters = list(self.text)
        for offset in bare:
            characters[offset] = _MASKS[characters[offset]]
        self.text, self.unmask = "".join(characters), {ord(mask): sign for sign, mask in _MASKS.items()}
        message = f"XML does not allow a bare & or <, but each is read as itself ({len(bare):,} in this file)"
        return [Problem(self.at(bare[0]), message, "Other tools may need &amp; and &lt;.")]

    def document(self) -> Element:
        try:
            self.parser.Parse(self.text.encode("utf-8", "surrogatepass"), True)
        except expat.ExpatError as error:
            raise self.malformed(expat.errors.messages[error.code]) from None
        return self.top.children[0]

    def here(self) -> int:
        line = min(self.parser.CurrentLineNumber, len(self._starts) - 1)
        return self._starts[line - 1] + self.parser.CurrentColumnNumber

    def start(self, name: str, pairs: list[str]) -> None:
        start = self.offset = self.here()
        self.count_value(len(self.open), start)
        self.match(_TAG)
        namespace, _, tag = name.rpartition(_SEPARATOR)
        element = Element(tag, namespace, {}, self.at(start, self.offset))
        # Expat gives no positions for attributes, but has checked the tag and keeps their order.
        given = zip(pairs[::2], pairs[1::2], strict=True)
        while written := self.match(_ATTRIBUTE):
            at = self.at(*written.span(2))
            # After a DOCTYPE that names a file, expat would drop these from a value silently.
            if entity := _OTHER_ENTITY.search(written[2]):
                raise self.refused_entity(entity[1], at)
            if written[1].partition(":")[0] != "xmlns":
                key, value = next(given)
                key = "{" + key.replace(_SEPARATOR, "}") if _SEPARATOR in key else key
                element.attributes[key] = Doc(value.translate(self.unmask), at, self.at(*written.span(1)))
        self.open[-1][0].children.append(element)
        self.open.append((element, []))

    def end(self, _name: str) -> None:
        element, texts = self.open.pop()
        element.text = "".join(texts).translate(self.unmask)

    def entity(self, name: str, *_details: object) -> None:
        raise self.refused_entity(name, self.at(self.here()))

    def refused_entity(self, name: str, at: Location) -> DefinitionError:
        message = f'the entity "{name}" is refused: entities are never expanded or fetched'
        return self.error(at, message, _ENTITY_HINT)

    def attribute_list(self, tag: str, name: str, _type: str, default: str | None, _required: int) -> None:
        if default is not None:
            message = f'<!ATTLIST> gives "{name}" a default, which is not supported'
            raise self.error(self.at(self.here()), message, f"Write the attribute on each <{tag}>.")

    def malformed(self, cause: str) -> DefinitionError:
        at, inner = self.at(self.here()), self.open[-1][0]
        if cause == expat.errors.XML_ERROR_NO_ELEMENTS:
            if inner is self.top:
                return self.empty()
            return self.error(inner.at, f"this <{inner.tag}> is never closed", "Was the file cut short?")
        if cause == expat.errors.XML_ERROR_TAG_MISMATCH:
            message = f"expected </{inner.tag}>, to close the element of line {inner.at.line}"
            return self.error(at, message, "An element with nothing inside ends with />.")
        if hint := remedy(found := at.text[at.column - 1 : at.column]):
            return self.error(at, f"XML does not allow {named(found)} here", hint)
        return self.error(at, *_ERRORS.get(cause, (f"this is not valid XML: {cause}", "")))
