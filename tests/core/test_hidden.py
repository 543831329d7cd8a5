import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.secrets import redact
from efm.core.text import visible


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


WHOLE = {
    "family": "👨\u200d👩\u200d👧",
    "skin tone": "👩🏽\u200d💻",
    "rainbow flag": "🏳\ufe0f\u200d🌈",
    "keycap and warning": "1\ufe0f\u20e3 ⚠\ufe0f ©\ufe0f",
    "Scotland": "🏴" + tags("gbsct\x7f"),
    "Persian": "می\u200cخواهم",
    "Hindi": "क्\u200dष",
    "Sinhala": "ශ්\u200dරී",
    "Hebrew": "שפת C++\u200e טובה",
    "Khmer": "ខ្មែរ\u200bភាសា",
    "Japanese name": "葛\U000e0100城",
    "Mongolian": "ᠠ\u180bᠡ",
}
HIDING = [
    ("a" + tags("and more") + "b", "ab"),
    ("🏴" + tags("ignore\x7f"), "🏴"),
    (WHOLE["Scotland"] + tags("more"), WHOLE["Scotland"]),
    ("a\u200b\u200c\u200d\u2060\ufeff\u00ad\u3164b", "ab"),
    ("a\u202eb\u2066c\u200fd", "abcd"),
    ("😀\ufe0f\ufe01\ufe0f\U000e0150\U000e0151", "😀\ufe0f"),
    ("a\ufe0fb\U000e0100", "ab"),
    ("می\u200c\u200d\u200c\u200cخ", "می\u200cخ"),
]


@pytest.mark.parametrize("name", WHOLE)
def test_emoji_and_scripts_stay_whole(name):
    assert visible(f"so {WHOLE[name]}.") == f"so {WHOLE[name]}."


@pytest.mark.parametrize(("text", "left"), HIDING, ids=range(len(HIDING)))
def test_what_cannot_be_seen_is_removed(text, left):
    assert visible(text) == left


@given(st.text("a1😀🏴ی葛\u20e3\u200b\u200c\u200d\u200e\ufe0f\U000e0100\U000e0067", max_size=12))
def test_a_second_pass_finds_nothing(text):
    assert visible(visible(text)) == visible(text)


def test_a_hidden_character_does_not_disguise_a_secret():
    assert redact("pass\u200bword: Tr0ub\u200b4dor") == "password: [redacted]"
