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
    ("glrt-", "GitLab token", r"glrt-[\w-]{16,}"),
    ("xapp-", "Slack token", r"xapp-\d-[\w-]{20,}"),
    ("xai-", "API key", _START + r"xai-[^\W_]{30,}"),
    ("pplx-", "API key", r"pplx-[^\W_]{30,}"),
    ("tskey-", "Tailscale key", r"tskey-[a-z]{2,10}-" + _RANDOM + r"[\w-]{20,}"),
    ("dapi", "Databricks token", _START + r"dapi[a-f0-9]{32}"),
    ("ATATT", "Atlassian token", r"ATATT[\w=-]{30,}"),
    ("dp.st.", "Doppler token", r"dp\.st\.(?:[\w-]{1,35}\.)?[^\W_]{30,}"),
    (":AA", "Telegram token", r"\d{8}:(AA[\w-]{30,})"),
    ("/webhooks/", "Discord webhook", r"discord(?:app)?\.com/api/webhooks/\d{1,30}/([\w-]{30,})"),
    ("sig=", "signed URL", r"[?&]sig=([\w%+/]{30,})"),
    ("ignature=", "signed URL", r"[?&](?:X-Amz-|X-Goog-)Signature=(\w{30,})"),
    ("IDENTIFIED BY", "password", r"IDENTIFIED BY '(?![$%<{]|password')([^'\s\[]{6,120})'"),
    ("assword>", "password", r"<[Pp]assword>(?![$%{.*])([^<\s\[]{6,120})</"),
    ("sk-", "API key", _START + r"sk-(?:(?:ant|proj)-[\w-]{16,}|(?:[a-z0-9]{1,8}-){0,2}[^\W_]{16}[\w-]*)"),
    ("xox", "Slack token", r"xox[abeprs]-" + _RANDOM + r"[\w-]{10,}"),
    ("hooks.slack", "Slack webhook", r"hooks\.slack\.com/services/(T\w{1,20}/B\w{1,20}/\w{16,})"),
    ("SG.", "SendGrid key", r"SG\.[\w-]{16,40}\.[\w-]{16,}"),
    ("pypi-Ag", "PyPI token", r"pypi-Ag[\w-]{30,}"),
    ("hvs.", "Vault token", r"hvs\.[\w-]{24,}"),
    ("eyJ", "JSON web token", r"(?<![\w-]{2})eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"),
)
_VENDORS = ("lin_api", "glsa", "r8", "sbp", "ntn", "sntrys")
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
    *((f"{x}_", "API key", rf"{_START}{x}_[A-Za-z0-9]{{30,}}") for x in _VENDORS),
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
    ("auth", "token"),
    ("credential", "token"),
    ("sessionid", "token"),
    ("basic ", "password"),
)
_SECRET_KEYS = ("api", "secret", "access", "private", "account", "signing", "encryption", "master")
_VALUE = r"[^\s\"'`\\,;&]"
_ASSIGNED = (
    r"(?i)(?P<ending>word|wd|phrase|_base|(?<=credential)s)?(?:\\?[\"'`]\]?|\*\*)?"
    r"(?: (?:for|of|on)(?: [\w.-]{1,30}){1,3}?(?= is |: ))?"
    r"(?P<sign>[ \t]{0,8}(?::=|=>|[=:：])(?:\*\*(?= ))?[ \t]{0,8}|[ ](?:is|was|to)[ ]|[ ])"
    rf"(?P<quote>\\?[\"'`])?(?P<value>{_VALUE}{{6,120}})"
)
# Passwords known by their place in a URL or a command: telltale and pattern.
_WORD = r"[\"']?([^\s\"'`\\]{4,200})"
_LOGINS = (
    ("@", r"://[^\s/:@]{0,100}:([^\s/\"']{3,200})@"),
    ("@", r"://([A-Za-z0-9]{32,200})@"),
    ("curl ", r"curl [^\n;|]{0,300}?(?<= )(?:-u|--user)[ =][\"']?[\w.@-]{1,100}:(?!\d+\s)" + _WORD),
    ("mysql", r"mysql\w{0,8} [^\n;|`]{0,200}?(?<= )-p(?!assword|ort)" + _WORD),
    ("sshpass", r"sshpass -p ?" + _WORD),
    (" login ", r"(?:docker|podman|az|registry) login [^\n;|`]{0,200}?(?<= )-p " + _WORD),
    ("redis-cli", r"redis-cli [^\n;|`]{0,200}?(?<= )-a " + _WORD),
)
_SETTING = r"(?i)\b(?:set|reset|chang|updat|rotat)"
_STAND_IN = (
    r"(?i)^[$%<{\[(*~/.]|^[\w.]+[(\[]|[\[{]|://|\.\.\.|…|xxx|\*\*\*|redacted|placeholder|change_?me|^(?:your|my)[-_]"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|guest|admin|test|example|dummy|string)$"
)
_CODE_NAME = (
    r"[A-Za-z_]++\d{0,3}(?:[-._/:]++(?:[A-Za-z_]++\d{0,3}|\d{1,4}))*|\d+[a-z]+"
    r"|[a-z]+\d+[a-z](?:[-_][a-z]+\d?)+|[A-Z][a-z]*\d+(?:[A-Z][a-z]{2,}){2,}"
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
    for telltale, pattern in _LOGINS if " -" in text or "://" in text else ():
        for match in _regex(pattern).finditer(text) if telltale in text else ():
            if not _regex(_STAND_IN).search(match[1]):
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
    if text[end : end + 1].isalpha() and text[end] not in "wWpPsS":  # `author`; not `password`, `credentials`
        return None
    following = text[end : end + 80].split(None, 7)
    following = following[: 7 if {"for", "of", "on"}.intersection(following[:2]) else 3]
    if all(word.rstrip(".,").isalpha() for word in following):  # prose, which needs no pattern
        return None
    match = _regex(_ASSIGNED).match(text, end)
    if not match:
        return None
    value, sign = match["value"].rstrip(".:)]}>"), match["sign"].strip().lower()
    before = text[max(0, start - 12) : start].lower()
    name = text[start : max(end, match.end("ending"))]
    if name.lower() == "pass" and not before.endswith(("_", "-")):  # the verb, or `bypass`
        return None
    if name.lower() == "basic" and "ization" not in before:
        return None
    if kind == "key" and not before.rstrip("_- ").endswith(_SECRET_KEYS):
        # Most keys are not secret: cache keys, primary keys, idempotency keys.
        if not (name.isupper() and before.endswith("_") and sign == "=" and len(value) >= 20):
            return None
        if _regex(_CODE_NAME).fullmatch(value):
            return None
        kind = "token"
    elif kind == "key" and before.rstrip("_-").endswith("secret"):
        kind = "secret"
    assigned = sign in ("=", ":", ":=", "=>", "：")
    literal = (assigned and (match["quote"] or "`")[-1] != "`") or (match["sign"] == "=" and name.isupper())
    literal = literal or (name == "PASSWORD" and match["quote"] == "'")  # SQL
    if sign == "to" and not (match["quote"] or _regex(_SETTING).search(text, max(0, start - 40), start)):
        return None  # where it is sent, not what it is
    introduced = bool(sign) or before.endswith("--")
    if _regex(_STAND_IN).search(value) or not _is_secret(value, kind, literal=literal, introduced=introduced):
        return None
    # A value is judged by its start, and runs on to its closing quote or, in a .env file, to the next space.
    quote = (match["quote"] or " ")[-1]
    more = rf"[^{quote}\n\\]{{1,200}}(?=\\?{quote})|" if quote != " " else r"[^\s\"'`\\]+|" * literal
    rest = _regex(f"{more}{_VALUE}+").match(text, match.end())
    return match.start("value"), rest.end() if rest else match.start("value") + len(value)


def _is_secret(value: str, kind: str, *, literal: bool, introduced: bool) -> bool:
    """`literal` means that the value cannot be a variable's name: it is quoted, or set as in a .env file."""
    if not value.isascii() or len(value) < 6:
        return False
    digits = sum(map(str.isdigit, value))
    if kind == "secret" and literal and _regex(r"[a-z]+(?:-[a-z]+)+|required|optional").fullmatch(value):
        return False  # the name of a secret in a cluster or a vault
    if kind in ("password", "secret") and literal:
        return not _regex(r"[A-Z]+(?:_[A-Z]+)+").fullmatch(value)  # the name of where it is kept
    if kind == "password" and introduced and 0 < digits < len(value):
        return not _regex(
            r"(?i)(?:sha|argon|pbkdf|[bs]crypt|base|utf|aes|md|min|max)-?\d\S*|\d+-?[a-z]+"
        ).fullmatch(value) and (value.isalnum() or not _regex(_CODE_NAME).fullmatch(value))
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
