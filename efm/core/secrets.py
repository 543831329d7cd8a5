"""Finding credentials in text. Talking about a password is fine; stating one is not.

Every entry passes through here, so a pattern is compiled and run only if its telltale occurs in the text.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

REDACTED = "[redacted]"

_RANDOM = r"(?=[\w-]{0,80}[A-Z0-9])"  # tells a key from a name such as sk-learn-compatible-estimators
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"  # a word's start, also in text that is still JSON-escaped
_KEY_BODY = r"(?:(?s:.{0,8000}?)-----END [A-Z ]{0,40}-----|(?:(?:\s|\\[nr]){1,20}[A-Za-z0-9+/=]{16,})*)"

# Formats that give themselves away: telltale, kind, pattern. Group 1, if there is one, is the secret part.
_FORMATS = (
    ("-----BEGIN", "private key", r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----" + _KEY_BODY),
    ("AGE-SECRET", "private key", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("IA", "AWS access key", _START + r"A[KS]IA[A-Z0-9]{16}(?![A-Z0-9])"),
    ("AIza", "Google API key", r"AIza[\w-]{30,}"),
    ("ya29.", "Google token", r"ya29\.[\w-]{20,}"),
    ("GOCSPX-", "Google client secret", r"GOCSPX-[\w-]{20,}"),
    ("glpat-", "GitLab token", r"glpat-[\w-]{16,}"),
    ("sk-", "API key", _START + r"sk-(?:(?:ant|proj)-[\w-]{16,}|(?:[a-z0-9]{1,8}-){0,2}[^\W_]{16}[\w-]*)"),
    ("xox", "Slack token", r"xox[abeprs]-" + _RANDOM + r"[\w-]{10,}"),
    ("hooks.slack", "Slack webhook", r"hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{16,})"),
    ("SG.", "SendGrid key", r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
    ("pypi-Ag", "PyPI token", r"pypi-Ag[\w-]{30,}"),
    ("hvs.", "Vault token", r"hvs\.[\w-]{24,}"),
    ("eyJ", "JSON web token", r"(?<![\w-]{2})eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
)
_UNDERSCORED = (
    *((f"gh{x}_", "GitHub token", rf"gh{x}_[A-Za-z0-9]{{20,}}") for x in "pousr"),
    ("_pat_", "access token", r"(?:github|dckr)_pat_" + _RANDOM + r"[\w-]{20,}"),
    ("k_live_", "Stripe key", r"[sr]k_live_[A-Za-z0-9]{10,}"),
    ("k_test_", "Stripe key", _START + r"[sr]k_test_[A-Za-z0-9]{16,}"),
    ("whsec_", "webhook secret", r"whsec_[A-Za-z0-9+/]{16,}"),
    ("npm_", "npm token", r"npm_[A-Za-z0-9]{30,}"),
    ("hf_", "Hugging Face token", _START + r"hf_[A-Za-z0-9]{30,}"),
    ("gsk_", "API key", r"gsk_[A-Za-z0-9]{30,}"),
    ("dop_v1_", "DigitalOcean token", r"dop_v1_[a-f0-9]{40,}"),
    ("shpat_", "Shopify token", r"shpat_[a-f0-9]{30,}"),
)

# Secrets known only by what stands before them: each name, in lower case, and its kind.
_NAMES = (
    ("pass", "password"),
    ("pwd", "password"),
    ("secret", "secret"),
    ("token", "token"),
    ("key", "key"),
    ("bearer", "token"),
    ("basic ", "password"),
)
_VALUE = r"[^\s\"'`\\,;&]"
_ASSIGNED = (
    r"(?i)(?:word|wd|phrase|_base)?(?:\\?[\"'`])?"
    r"(?P<sign>[ \t]{0,8}(?::=|=>|[=:：])[ \t]{0,8}|[ ](?:is|was|to)[ ]|[ ])"
    rf"(?P<quote>\\?[\"'`])?(?P<value>{_VALUE}{{6,120}})"
)
_LOGIN = r"(?:://[^\s/:@]{0,100}|(?: -u| --user)[ =][\"']?[\w.@-]{1,100}(?=:\S*[^\s\d])):([^\s/@\"']{3,200})"
_STAND_IN = (
    r"(?i)^[$%<{\[(*~/.]|[(\[{]|://|\.\.\.|…|xxx|\*\*\*|redacted|placeholder|change_?me|^(?:your|my)[-_]"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|guest|admin|test|example|dummy|string)$"
)
_CODE_NAME = (
    r"[A-Za-z_]++\d{0,3}(?:[-._/:]++(?:[A-Za-z_]++\d{0,3}|\d{1,4}))*|[A-Z][a-z]*\d+(?:[A-Z][a-z]{2,}){2,}"
)


def find_secret(text: str) -> str | None:
    """The kind of the first secret in the text, such as "GitHub token"."""
    return next((kind for kind, _, _ in _secrets(text)), None)


def redact(text: str) -> str:
    """The text with each secret replaced by a mark."""
    pieces, done = [], 0
    for start, end in sorted((start, end) for _, start, end in _secrets(text)):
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


def _secrets(text: str) -> Iterator[tuple[str, int, int]]:
    for telltale, kind, pattern in _FORMATS + _UNDERSCORED if "_" in text else _FORMATS:
        if telltale in text:
            for match in _regex("(?a)" + pattern).finditer(text):
                yield kind, *match.span(match.lastindex or 0)
    if ("@" in text and "://" in text) or "curl " in text:
        for match in _regex(_LOGIN).finditer(text):
            is_login = match[0][0] == " " or text.startswith("@", match.end())
            if is_login and not _regex(_STAND_IN).search(match[1]):
                yield "password", *match.span(1)
    lower = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()
    for name, kind in _NAMES:
        at = lower.find(name)
        while at >= 0:
            if span := _assigned(text, at, at + len(name.rstrip()), kind):
                yield kind, *span
            at = lower.find(name, span[1] if span else at + 1)


def _assigned(text: str, start: int, end: int, kind: str) -> tuple[int, int] | None:
    """Where the secret is that the name at `start:end` introduces, if it introduces one."""
    following = text[end : end + 48].split(None, 3)[:3]
    if all(word.rstrip(".,").isalpha() for word in following):  # prose, which needs no pattern
        return None
    match = _regex(_ASSIGNED).match(text, end)
    if not match:
        return None
    value, sign = match["value"].rstrip(".:)]}>"), match["sign"].strip().lower()
    before = text[max(0, start - 12) : start].lower()
    name = text[start : match.start("sign")].rstrip("\\\"'`")
    if name.lower() == "pass" and not before.endswith(("_", "-")):  # the verb, or `bypass`
        return None
    if name.lower() == "basic" and "ization" not in before:
        return None
    if kind == "key" and not before.rstrip("_- ").endswith(("api", "secret", "access", "private", "account")):
        # Most keys are not secret: cache keys, primary keys, idempotency keys.
        if not (name.isupper() and before.endswith("_") and sign == "=" and len(value) >= 20):
            return None
        kind = "token"
    assigned = sign in ("=", ":", ":=", "=>", "：")
    literal = (assigned and (match["quote"] or "`")[-1] != "`") or (match["sign"] == "=" and name.isupper())
    introduced = bool(sign) or before.endswith("--")
    if _regex(_STAND_IN).search(value) or not _is_secret(value, kind, literal=literal, introduced=introduced):
        return None
    rest = _regex(_VALUE + "+").match(text, match.end())  # a long value is judged by its start
    return match.start("value"), rest.end() if rest else match.start("value") + len(value)


def _is_secret(value: str, kind: str, *, literal: bool, introduced: bool) -> bool:
    """`literal` means that the value cannot be a variable's name: it is quoted, or set as in a .env file."""
    if not value.isascii() or len(value) < 6:
        return False
    digits = sum(map(str.isdigit, value))
    if kind in ("password", "secret") and literal:
        return not _regex(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(value)  # the name of where it is kept
    if kind == "password" and introduced and 0 < digits < len(value):
        return not _regex(r"(?i)(?:sha|argon|pbkdf|base|utf|aes|md)-?\d\S*|\d+-?[a-z]+").fullmatch(
            value
        ) and (value.isalnum() or not _regex(_CODE_NAME).fullmatch(value))
    if len(value) < (10 if introduced else 20) or not _regex(r"[\w+/=.~!@#$%^*-]+").fullmatch(value):
        return False
    humps = len(_regex(r"[a-z][A-Z]").findall(value))
    if not digits:
        return len(value) >= 20 and (humps * 5 >= len(value) or (literal and value.isalpha()))
    is_name = _regex(_CODE_NAME).fullmatch(value) and not (literal and len(value) >= 16)
    return not is_name and any(map(str.isalpha, value)) and not _regex(r"\d{4}-\d\d-\d\d").match(value)


def _regex(pattern: str) -> re.Pattern[str]:
    import re  # clean text needs no pattern, and the import would cost a hook several milliseconds

    return re.compile(pattern)
