"""Characters that word processors, web pages and input methods put in place of the ones that were meant."""

from __future__ import annotations

import re
import unicodedata

CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e"
ODD_SPACES = "\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
INVISIBLE = "\u200b\u2060\ufeff"

_ASCII_FORMS = (
    {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}  # The full-width forms.
    | dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2013\u2014\u2212"), "-")
    | str.maketrans({"\xd7": "*", "\xf7": "/", "\u2260": "!=", "\u2264": "<=", "\u2265": ">="})
)
# As macOS does, this leaves out the ranges in which composing would swap a symbol or an ideograph for another.
# Runs are short because ordering the accents of one takes quadratic time.
_COMPOSABLE = re.compile(r"[\x00-\x7f]?[^\x00-\x7f\u2000-\u2fff\uf900-\ufaff\U0002f800-\U0002faff]{1,256}")


def composed(text: str) -> str:
    """Join each accent to its letter, so that names which look the same are the same."""
    return text if text.isascii() else _COMPOSABLE.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)


def to_ascii_forms(text: str) -> str:
    return text.translate(_ASCII_FORMS)


def named(character: str) -> str:
    if character.isprintable():
        return f'"{character}" (U+{ord(character):04X})'
    return f"the invisible character U+{ord(character):04X}"


def remedy(character: str) -> str:
    """What to type instead, or nothing if the character is not a known lookalike."""
    if not character or character in "\t\n":
        return ""
    if not character.isprintable():
        return "Delete it, or type an ordinary space."
    if character in CURLY_QUOTES:
        return 'Replace the curly quotes with straight ones (").'
    return f"Type {_ASCII_FORMS[ord(character)]} instead." if ord(character) in _ASCII_FORMS else ""
