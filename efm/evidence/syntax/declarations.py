"""The first lines of definitions, in any language."""

from __future__ import annotations

import re

_NAME = r"[^\W\d][\w$]*+|\$[\w$]*+"
_DOTTED = rf"(?:{_NAME})(?:(?:\.|::)(?:{_NAME}))*+"
_MODIFIERS = (
    r"(?:(?:export|default|declare|public|private|protected|internal|static|abstract|final|sealed|open|data|"
    r'extern "\w+"|'
    r"partial|async|unsafe|extern|inline|override|suspend|local|readonly|typedef|const(?= (?:fn|enum))|"
    r"pub(?:\([\w ]+\))?)\s+)*+"
)
_ROUTINES = "def|defp|cdef|function|func|fn|fun|sub|proc|macro_rules!"
_CONTAINERS = (
    "class|struct|enum|union|trait|interface|protocol|extension|type|module|defmodule|mod|namespace|object|"
    "record|message|service|contract"
)
_GENERICS = r"(?:<(?:[^<>()]|<(?:[^<>()]|<[^<>()]*+>)*+>)*+>)"
_TYPED = rf"(?:[\w:.]++{_GENERICS}?+(?:\[\])*+[?*&]*+\s++[*&]*+)"
_STATEMENTS = frozenset(
    [
        *("if", "else", "elif", "for", "foreach", "while", "do", "switch", "case", "default", "match", "try"),
        *(
            "catch",
            "except",
            "finally",
            "return",
            "throw",
            "new",
            "await",
            "yield",
            "with",
            "using",
            "lambda",
        ),
    ]
)
# Each gives `name`, and perhaps `owner`. The first that matches a line decides what it defines.
DECLARATIONS = (
    ("routine", rf"func\s*\((?:\w+\s+)?\*?(?P<owner>\w+)[^)]*\)\s*(?P<name>{_NAME})\s*[(\[]"),
    ("routine", r"(?:function\s+|(?=\S+\s*\(\)\s*\{))(?P<name>\w++-[\w-]++)"),  # a shell's
    ("routine", rf"{_MODIFIERS}(?:{_ROUTINES})[\s*]+(?:self\.)?(?P<name>{_DOTTED})"),
    ("container", rf"{_MODIFIERS}impl\b(?:<.*?>)?\s+(?:.*\sfor\s+)?&?(?:\w+::)*(?P<name>{_NAME})"),
    ("container", rf"{_MODIFIERS}(?:{_CONTAINERS})\s+(?:class\s+)?(?P<name>{_DOTTED})(?![\s*]+\w+[(;])"),
    (
        "container",
        r"(?i:create\s+(?:or\s+replace\s+|unique\s+|materialized\s+)?"
        rf"(?:table|view|index|function|procedure|trigger|type|sequence)\s+(?:concurrently\s+)?"
        rf"""(?:if\s+not\s+exists\s+)?)(?:["`\[](?P<owner>\w+)["`\]]\.)?\W?(?P<name>{_DOTTED})""",
    ),
    ("container", rf"(?:inline )?namespace (?P<name>{_DOTTED}) \w+\("),  # with a macro after its name
    (
        "container",
        rf"(?!typedef|static|const)(?P<name>{_NAME}) +(?:struct|interface) \{{$",
    ),  # in Go's `type (`
    ("value", rf"(?:#\s*define|{_MODIFIERS}(?:const|let|var|val))\s+(?:mut\s+)?(?P<name>{_NAME})"),
    ("value", rf"""{_MODIFIERS}(?:-\s+)?(["']?)(?P<name>[\w$@][\w$@./-]*+)\1\s*[?+:]?(?::(?!:)|=(?![=>]))"""),
    ("value", r"""(?P<quote>["']|(?=/))(?P<name>[^"'\s]+?)(?P=quote):(?:\s|$)"""),  # "test:unit", /users/{id}
)
TYPED_DECLARATIONS = (
    ("value", rf"{_TYPED}+(?P<name>{_NAME})(?:\[\w*\])?\s*=(?!=)"),
    ("signature", rf"(?:{_GENERICS}\s*+|{_TYPED})*[*#~]?(?P<name>{_DOTTED})\s*{_GENERICS}?\((?!\s*['\"`])"),
)


def is_statement(kind: str, row: str) -> bool:
    word = re.match(r"(?!default\(|match\()(\w+)(\s*=)?", row)
    return kind in ("value", "signature") and word is not None and word[1] in _STATEMENTS and not word[2]
