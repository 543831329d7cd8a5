"""Finding credentials in text. Talking about a password is fine; stating one is not.

Every entry and prompt passes through here, so a pattern is compiled and run only if its telltale occurs.
"""

from __future__ import annotations

from efm.core.secrets.formats import FORMATS, LOGINS, UNDERSCORED
from efm.core.text import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

    Found = tuple[str, int, int]  # the kind, and where it starts and ends

REDACTED = "[redacted]"

# Each name that introduces a secret has one of these in it.
_TELLTALES = ("pass", "pw", "secret", "token", "key", "bearer", "auth", "cred", "session", "identified by")
_NAMES = frozenset(
    (*_TELLTALES, "password", "passwd", "passphrase", "pwd", "authorization", "identified", "sessionid")
).union(("creds", "credential", "credentials"))


def find_secret(text: str, *, in_guard: bool = False) -> str | None:
    """The kind of the first secret in the text, such as "GitHub token".

    A guard against secrets must show what they look like, so there a pattern or a made-up value is none.
    """
    return next((kind for kind, _, _ in _secrets(visible(text), in_guard)), None)


def redact(text: str, *, in_guard: bool = False) -> str:
    """The text with each secret replaced by a mark, and without hidden characters, which could split one."""
    text = visible(text)
    pieces, done = [], 0
    for start, end in sorted((start, end) for _, start, end in _secrets(text, in_guard)):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def strip_private(text: str) -> str:
    """Without what stands in `<private>` tags. They nest, and one left open hides all that follows."""
    if "<" not in text or "private" not in text.lower():
        return text
    pieces, depth, done = [], 0, 0
    for tag in _regex(r"(?i)<(/?)private(?:\s[^<>]{0,200})?>").finditer(text):
        if depth == 0:
            pieces.append(text[done : tag.start()])
        depth, done = max(0, depth + (-1 if tag[1] else 1)), tag.end()
    return "".join(pieces) + ("" if depth else text[done:])


def _secrets(text: str, in_guard: bool) -> Iterator[Found]:
    for found in (*_by_format(text), *_by_place(text), *_by_name(text)):
        if in_guard:
            from efm.core.secrets.values import is_made_up

            if is_made_up(text[found[1] : found[2]]):
                continue
        yield found


def _by_format(text: str) -> Iterator[Found]:
    for telltale, kind, pattern in FORMATS + UNDERSCORED if "_" in text else FORMATS:
        if telltale in text:
            for match in _regex("(?a)" + pattern).finditer(text):
                yield kind, *match.span(match.lastindex or 0)


def _by_place(text: str) -> Iterator[Found]:
    for telltale, pattern in LOGINS if " -" in text or "://" in text else ():
        for match in _regex(pattern).finditer(text) if telltale in text else ():
            from efm.core.secrets.values import is_stand_in

            if not is_stand_in(match[1]):
                yield "password", *match.span(1)


def _by_name(text: str) -> Iterator[Found]:
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    for telltale in _TELLTALES:
        at = lower.find(telltale)
        while at >= 0:
            found = None
            if _may_have_value(lower[at : at + 120]):
                from efm.core.secrets.names import given_to_name

                if found := given_to_name(text, at):
                    yield found
            at = lower.find(telltale, found[2] if found else at + 1)


def _may_have_value(text: str) -> bool:
    """False for another word and for plain prose, which need no pattern. `text` starts at a telltale."""
    rest = text.lstrip("abcdefghijklmnopqrstuvwxyz")
    if text[: len(text) - len(rest)] not in _NAMES or rest[:1] in ("", "/", ".", ","):
        return False
    words = rest.split(None, 7)
    is_sentence = rest[0] == " " and words and words[0].isalpha()
    reach = 7 if words[:1] in (["for"], ["of"], ["on"]) else 2 if is_sentence else 5
    words = [word.strip(".,?!:()") for word in words[:reach]]
    is_assigned = not is_sentence and any(sign in rest[:20] for sign in "=\"'>")
    return is_assigned or any(len(word) >= (14 if word.isalpha() else 6) for word in words)


def _regex(pattern: str) -> re.Pattern[str]:
    import re  # clean text needs no pattern, and the import would cost a hook several milliseconds

    return re.compile(pattern)
