"""How a file is written, as far as telling its content from its layout requires.

Pins are hashes of tokens, so moving a suffix to another dialect, or altering one, needs a new pin version.
"""

from __future__ import annotations

_DOUBLE = r'"(?:[^"\\\n]|\\.){0,4000}+"'
_SINGLE = r"'(?:[^'\\\n]|\\.){0,4000}+'"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n][^'\n]{0,8})'"
_TRIPLE = r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+(?:""")?' + r"|'''(?:[^'\\]|\\[\s\S]|'(?!''))*+(?:''')?"
_BACKTICK = r"`(?:[^`\\]|\\[\s\S]){0,4000}+`"
_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_PREFIX = "[rRbBuUfFtT]{0,2}"
_NEVER = "(?!)"


class Dialect:
    """`comment`, `block` (a string that may span lines) and `string` are regular expressions.

    `family` groups the dialects between which code can move. `slots` are the tokens after which a formatter
    may put a whole expression in parentheses.
    """

    def __init__(
        self, family: str, comment: str = _NEVER, block: str = _NEVER, string: str = _NEVER, slots: str = ""
    ) -> None:
        self.family = family
        self.comment = comment
        self.block = block
        self.string = string
        self.slots = frozenset(slots.split())


_ASSIGN = "= += -= *= /= %= |= &= ^= , : ( [ { return yield"
_QUOTED = rf"{_DOUBLE}|(?<!\w){_SINGLE}"
_HASH = r"(?<!\S)#[^\n]*"

PYTHON = Dialect(
    "python",
    r"#[^\n]*",
    f"{_PREFIX}(?:{_TRIPLE})",
    f"{_PREFIX}(?:{_DOUBLE}|{_SINGLE})",
    f"{_ASSIGN} -> if elif while for in with assert import del raise except",
)
SCRIPT = Dialect("script", _SLASHES, _BACKTICK, _QUOTED, f"{_ASSIGN} => ? throw")
BRACES = Dialect("braces", _SLASHES, f"{_TRIPLE}|{_BACKTICK}", f"{_DOUBLE}|{_CHARACTER}")
SQL = Dialect("sql", r"--[^\n]*|/\*[\s\S]*?(?:\*/|\Z)", string=_QUOTED)
YAML = Dialect("yaml", _HASH, string=_QUOTED)
PLAIN = Dialect("plain", _HASH, string=_QUOTED)
PROSE = Dialect("prose")

_SUFFIXES = {
    PYTHON: "py pyi pyw pyx bzl star",
    SCRIPT: "js jsx mjs cjs ts tsx mts cts json jsonc json5 css scss less vue svelte php dart",
    BRACES: "c h cc cpp cxx hh hpp cu m mm cs java kt kts scala groovy gradle go rs swift zig proto sol",
    SQL: "sql lua hs elm",
    YAML: "yaml yml",
    PROSE: "md markdown mdx mdc rst txt adoc org tex html htm xml",
}
_BY_SUFFIX = {suffix: dialect for dialect, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def suffix(path: str) -> str:
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name else ""


def dialect_of(path: str) -> Dialect:
    """Shell, Ruby, TOML and every language not listed are read as plain text with `#` comments."""
    return _BY_SUFFIX.get(suffix(path), PLAIN)
