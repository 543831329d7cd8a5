"""What a value looks like: generated, chosen by a person, a piece of code, or a stand-in for the real one."""

from __future__ import annotations

import re

SHORTEST = 6

_STAND_IN = (
    r"^\$(?:[{(]|[A-Za-z_][A-Za-z_.:]*\d?(?![\w!@#$%^&*+=?])|\d$)"
    r"|^[%#]?\{[\w{ .:!\[\]()-]*(?:\}$|\}\}|$)|\$\{\w+\}"
    r"|^<[\w -]+(?:>|$)|^\[[\w -]+\]?$|^%(?:\(\w+\)s|\w+%$|s$)|^(?:~|\.\.?|/[a-z]{2,12})/[\w./-]*$|://"
    r"|(?i:\.\.\.|…|xxxx|^xxx|\*\*\*|redacted|placeholder|change[_-]?me|^(?:your|my)(?:[-_ ]|pass(?:word)?$)"
    r"|^(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|guest|admin|test|example|dummy|string)$)"
)
# Algorithms, encodings, measures, versions, dates and line numbers.
_TERM = (
    r"(?i:sha|argon|pbkdf|[bs]crypt|base|utf|aes|md|min|max|oauth|rfc|pkcs|hs|rs|u?int|http|tls|ipv|ed)-?\d"
    r"[\da-z]{0,6}(?:[-_/.]\w+)*|\d+\+?-?[a-z]+|[v^~<>=]*\d+(?:\.[\dx]+)+(?:[-+][\w.]+)?"
    r"|\d{4}-\d\d-\d\d\S*|L\d+(?:-L?\d+)?"
)
_WORD = r"(?:[A-Z]?[a-z]++|[A-Z]++(?![a-z])|[A-Z]+(?=[A-Z][a-z]))"
_NAME = r"[_$@:-]*+[A-Za-z]++\d{0,3}[a-z]?(?:[-._/:]++(?:[A-Za-z]++\d{0,3}[a-z]?|\d{1,2}))*_*"
_CODE = r"[&*!(\[{]*+(?:[A-Za-z_$][A-Za-z_]*+\d{0,3}(?:\??\.|::|->)?)++(?:[(\[<][\w.,()\[\]<>*=:|-]*|[?!])?"
# One of these as a word of its own: in `reset_password` and `newPassword`, and not in `supersecret`.
_PASSWORD_WORDS = (
    r"(?:(?<![A-Za-z])|(?=[A-Z]))(?i:(?:pass(?:word|wd|phrase)|secret|token|credential)s?)(?![a-z])"
)
_SETTINGS = (
    r"(?i)(?:optional|hidden|default|unknown|string|boolean|prompt|plain(?:text)?|[bs]crypt|keyring)\??"
)
_WORD_ENDING = r"(?:ed|ing|ions?|ly|ble|ive|ments?|ent|al|ory|ity|ness|less|[ae]nce|ures?|ers|ies|ous)$"
_MADE_UP = (
    r"(?i)example|sample|fake|dummy|test|passw|secret|abcde|12345|(.)\1{4}"
    r"|\\[swd]|\[\^|\[\w-\w|\.[*+]|\(\?"  # a regular expression
)


def is_stand_in(value: str) -> bool:
    """Such as `${DB_PASSWORD}`, `<your token>`, `changeme`, or the path of a file."""
    return bool(re.search(_STAND_IN, value))


def is_made_up(value: str) -> bool:
    """Whether it will do as an example in a guard: it is short, says that it is one, or is a pattern."""
    return len(value) <= 8 or bool(re.search(_MADE_UP, value))


def is_code(value: str) -> bool:
    """A call, an index or an attribute, such as `get_token(user` and `self.password2`."""
    head = re.split(r"[(\[<]", value)[0]
    is_call = head != value and is_name(head)
    has_syntax = re.search(r"[.(\[<]|::|->", value) and re.fullmatch(_CODE, value)
    return is_call or bool(has_syntax and _is_wordy(value))


def is_name(value: str) -> bool:
    """Words as a program joins them, such as `postgres-auth`, or a technical term."""
    joined = re.search(r"[-._/:]|[a-z\d][A-Z]", value)
    return _is_term(value) or bool(joined and re.fullmatch(_NAME, value) and _is_wordy(value))


def is_random(value: str) -> bool:
    """Whether a machine made it: hexadecimal, or letters and digits that form no words."""
    if not re.fullmatch(r"[\w+/=.~!@#$%^*:|-]{10,}", value, re.ASCII) or _is_term(value):
        return False
    if re.fullmatch(r"(?i)(?=.*\d)(?=.*[a-f])[\da-f-]+", value):
        return True
    if re.search(r"(?:Key|Token|Secret|Password)$", value):  # the name of a type
        return False
    if re.fullmatch("[a-z_]{,19}|[A-Z_]{,19}", value):  # too few letters to tell them from words
        return False
    unbroken = max(map(len, re.split(r"[-_./:]", value)))
    return unbroken >= 10 and bool(re.search("[A-Za-z]", value)) and not _is_wordy(value)


def is_mixed(value: str) -> bool:
    """Letters with digits or signs, as in a password and in no word or name."""
    if not re.fullmatch(r"[!-~]+", value) or not re.search("[A-Za-z]", value) or _is_term(value):
        return False
    if re.search(r"\d", value):
        return not is_name(value) or bool(re.fullmatch(r"[A-Za-z]+\d+|[A-Z][a-z]+[-_.]\d+", value))
    return is_random(value) or bool(
        re.search(r"[A-Za-z][!@#$%^&*+?]+[A-Za-z]", value) and not _is_wordy(value)
    )


def is_passphrase(value: str) -> bool:
    """Several words run together: too long for one word, and not ending as long English words do."""
    words = re.fullmatch(r"[a-z]{14,}|[a-z]{4,}(?:-[a-z]{4,}){3,}", value)
    return bool(words) and not re.search(_WORD_ENDING, value) and not re.search(_PASSWORD_WORDS, value)


def is_about_passwords(value: str) -> bool:
    """A label, a message, a setting or the name of a variable, where a password could stand."""
    if not value.isascii():
        return not re.search(r"\d", value) or " " in value
    if " " in value.strip():  # a sentence, unless it is a passphrase or has a password in it
        words = value.split()
        is_phrase = len(words) >= 4 and all(re.fullmatch("[a-z]{4,}", word) for word in words)
        return bool(re.search(_PASSWORD_WORDS, value)) or not (is_phrase or is_mixed(words[0]))
    if re.fullmatch(r"[A-Za-z_.:/-]+", value) and re.search(_PASSWORD_WORDS, value):
        return True
    is_setting = re.fullmatch(_SETTINGS, value) or re.fullmatch(r"[a-z]{3,8}ed|[A-Z]+(?:_[A-Z]+)+", value)
    return bool(is_setting) or _is_term(value) or not re.search(r"[A-Za-z\d]", value)


def _is_term(value: str) -> bool:
    return len(value) <= 30 and bool(re.fullmatch(_TERM, value))


def _is_wordy(value: str) -> bool:
    """Whether most of its letters and digits are in what could be words."""
    words = [word for word in re.findall(_WORD, value) if re.search("(?i)[aeiouy]", word)]
    letters = sum(
        len(word) for word in words if 3 <= len(word) <= 24 and not re.search("(?i)[^aeiouy]{5}", word)
    )
    numbers = len(re.findall(r"\d+", value))
    return numbers <= 2 and letters >= 0.7 * sum(map(str.isalnum, value))
