"""Secrets known only by the name that they are given to, in code, settings, commands or a sentence.

The surer it is that a value is written out there, the less it must look like a secret.
"""

from __future__ import annotations

import re

from efm.core.secrets import values

# The end of a name, from its telltale on. `DB_PASSWORD_PROD` is a password; `password_file` is not.
_NAME = (
    r"(?i)(pass(?:word|wd|phrase)?|pwd?|secret|token|key|bearer|auth(?:orization)?|cred(?:entials?|s)"
    r"|session(?:_?id)?|identified by)"
    r"(?:[_-]?(?:prod|production|staging|dev|live|base|value|\d))?(?![a-z\d_-])"
)
_SECRET_KEYS = (
    *("api", "app", "secret", "access", "private", "account", "signing", "encryption", "master", "auth"),
    *("subscription", "client", "service", "shared", "hmac"),
)
_LOGIN_OWNERS = ("db", "database", "user", "admin", "root", "smtp", "mail", "ftp", "ssh", "proxy", "require")

_QUOTE = r"\\?[\"'`]"
_CLOSED = rf"(?:{_QUOTE}\]?|\*\*)?"
# What may stand between the name and its value. The first that fits decides.
_LINKS = (
    rf"(?P<fallback>(?:{_QUOTE}[)\]])? ?(?:\|\||\?\?|\?:|or) ?(?={_QUOTE})|:-)",
    rf"(?P<field>{_CLOSED}(?:\s|\\n){{1,40}}(?:value|--body)[=: ] ?|>(?=[^<\s]{{1,200}}</))",
    rf"(?P<typed>(?:: ?&?| )(?:str|[Ss]tring) ?= ?(?={_QUOTE}))",
    rf"(?P<argument>(?:{_QUOTE}, ?(?:default ?= ?)?|\(| ?[=!]==? ?)(?={_QUOTE}))",
    rf"(?P<login>{_CLOSED} ?[=:] ?(?:[(\[]{_QUOTE}[\w.@-]{{1,60}}{_QUOTE}, ?|[\w.@-]{{1,60}} / ))",
    rf"(?P<assigned>{_CLOSED}[ \t]{{0,40}}(?::=|=>|=(?!=)|:(?!:)|：)(?:\*\*(?= ))?[ \t]{{0,40}})",
    rf"(?P<stated>{_CLOSED}(?: (?:for|of|on)(?: [\w.-]{{1,30}}){{1,4}}?)?(?: is:?| was| to|:| +\|) +)",
    r"(?P<beside>[ \t]{1,8})",
)
_SCHEME = r"(?:(?:Bearer|Basic|[Tt]oken) )?"
_VALUE = (
    r"(?P<quote>\\?[\"'`])(?P<quoted>[^\n]{1,2000}?)(?P=quote)|(?:\\?[\"'`])?(?P<bare>[^\s\"'`\\]{1,200})"
)
_SETTING = r"(?i)\b(?:set|reset|chang|updat|rotat)"


def given_to_name(text: str, at: int) -> tuple[str, int, int] | None:
    """The kind and place of the secret that the name with a telltale at `at` introduces, if it does."""
    name = re.compile(_NAME).match(text, at)
    link = name and re.compile(f"(?:{'|'.join(_LINKS)}){_SCHEME}").match(text, name.end())
    given = link and re.compile(_VALUE).match(text, link.end())
    if not (name and link and given):
        return None
    before = text[max(0, at - 40) : at]
    if not (kind := _kind(name[1], before, link)):
        return None
    start, end = _span(given, before, link)
    value = text[start:end]
    if len(value) < values.SHORTEST or values.is_stand_in(value) or (given["bare"] and values.is_code(value)):
        return None
    if link["stated"] and link[0].endswith(" to ") and not re.search(_SETTING, before):
        return None  # where it is sent, not what it is
    if kind == "password":
        found = _is_password(value, name[1], before, link, given)
    elif kind == "secret" and not link["beside"]:
        literal = _is_literal(name[1], before, link, given)
        # A name there is that of a secret in a cluster or a vault.
        is_chosen = literal and not values.is_about_passwords(value) and not values.is_name(value)
        found = is_chosen or values.is_random(value)
    else:
        found = values.is_random(value) and len(value) >= (20 if link["beside"] else 12)
    if found and end == given.end("bare"):  # a long value is judged by its start
        end = rest.end() if (rest := re.compile(r"[^\s\"'`\\]+").match(text, end)) else end
    return (kind, start, end) if found else None


def _span(given: re.Match[str], before: str, link: re.Match[str]) -> tuple[int, int]:
    """Where the value is, without the scheme before it or the punctuation after it."""
    if given["quoted"]:
        scheme = re.match(_SCHEME, given["quoted"])
        return given.start("quoted") + (scheme.end() if scheme else 0), given.end("quoted")
    # In a URL or a connection string, the next parameter follows with no space.
    value = re.split(r"[;&,][A-Za-z_]{2,30}=|</|&amp;", given["bare"])[0]
    if link[0] != "=" or before.endswith(("(", " ", ";")):
        value = value.rstrip(".,;:)]}>")
    return given.start("bare"), given.start("bare") + len(value)


def _kind(name: str, before: str, link: re.Match[str]) -> str | None:
    word, owner = name.lower(), before.rstrip("_-. ").lower()
    if word in ("pass", "pw", "pwd"):  # also a verb, and the end of `bypass`
        joined = before[-1:].isalpha() and not (name[0].isupper() and before[-1].islower())
        if joined and not owner.endswith((*_LOGIN_OWNERS, "store", "key")):
            return None
        return None if link["stated"] and word == "pass" else "password"
    if word.startswith(("pass", "identified")) or link["login"]:
        return "password"
    if word == "key":  # most keys are not secret: cache keys, primary keys, idempotency keys
        if owner.endswith("secret"):
            return "secret"
        is_variable = (
            name.isupper() and before.endswith("_") and not owner.endswith(("public", "cache", "gpg"))
        )
        return "key" if is_variable or owner.endswith(_SECRET_KEYS) else None
    if word.startswith("session"):  # outside a cookie, its id only names it
        return "token" if link[0] == "=" and (word == "sessionid" or "cookie" in owner) else None
    if word.startswith(("auth", "cred")) and link["beside"]:
        return None
    return "secret" if word == "secret" else "token"


def _is_literal(name: str, before: str, link: re.Match[str], given: re.Match[str]) -> bool:
    """Whether the value cannot be a variable or a word of the sentence: it is quoted, or set as in .env."""
    quoted = bool(given["quoted"]) and not given["quote"].endswith("`")
    if link["assigned"]:
        return quoted or (name.isupper() and link[0] == "=")
    if link["beside"]:  # SQL, or a command's option
        return quoted and (name.isupper() or before.endswith("--"))
    if link["argument"]:  # a list of names looks the same, but for the call
        return name.isupper() and bool(re.search(r"\w\(\\?[\"']\w*$", before))
    return bool(link["fallback"] or link["field"] or link["typed"])


def _is_password(value: str, name: str, before: str, link: re.Match[str], given: re.Match[str]) -> bool:
    is_owned = link["login"] or name.isupper() or before.rstrip("_-.").lower().endswith(_LOGIN_OWNERS)
    if len(name) <= 4 and not is_owned:
        # A short name has other meanings, as in `render_pass = "shadow"` and `pass utf8mb4`.
        in_a_sentence = link["beside"] and before[-1:] in ("", " ", "(", "\n")
        is_phrase = link["assigned"] and values.is_passphrase(value)
        return not in_a_sentence and bool(is_phrase or values.is_mixed(value))
    if _is_literal(name, before, link, given):
        return not values.is_about_passwords(value)
    ends_the_phrase = not given.string[given.end() : given.end() + 2].strip(" ").isalpha()
    is_variable = given["bare"] and "=" in link[0] and " " in link[0]
    if ends_the_phrase and not is_variable and values.is_passphrase(value):
        return True
    return values.is_mixed(value)
