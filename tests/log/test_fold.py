"""State is a function of the set of lines."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efm.log.fold import State
from efm.log.heads import Head, flatten
from efm.log.versions import Version
from tests.support import entry

BASE = entry(id="lesson-app-00000001", created_at="2026-01-01T00:00:00Z", deprecated=False)


def fold(*lines):
    return State([Version(line if isinstance(line, bytes) else json.dumps(line).encode()) for line in lines])


def created():
    return Head({}, {}, set()).successor(flatten(BASE))


def edited(*parents, **fields):
    head = fold(*parents).merged
    return head.successor({**head.values, **fields}, updated_at="2026-02-02T00:00:00Z")


def fields(state):
    return {key: value for key, value in state.entry.items() if key != "_meta"}


@pytest.mark.fault("Merge")
@given(st.data())
def test_order_and_repeats_of_create_update_and_retire_do_not_matter(data):
    first = created()
    second = edited(first, title="Second")
    lines = [first, second, edited(second, deprecated=True)]
    shuffled = data.draw(st.permutations(lines + data.draw(st.lists(st.sampled_from(lines)))))
    assert fields(fold(*shuffled)) == fields(fold(*lines))
    assert (fold(*shuffled).entry["title"], fold(*shuffled).entry["deprecated"]) == ("Second", True)


CHANGES = st.one_of(
    st.fixed_dictionaries({"title": st.sampled_from("abc")}),
    st.fixed_dictionaries({"rule": st.sampled_from("xyz")}),
    st.fixed_dictionaries({"deprecated": st.booleans()}),
)


@settings(max_examples=400)
@given(st.data())
def test_compacting_any_part_of_any_history_changes_no_merge(data):
    lines = [created()]
    for change in data.draw(st.lists(CHANGES, max_size=8)):
        lines.append(edited(*data.draw(st.lists(st.sampled_from(lines), min_size=1, max_size=2)), **change))
    ours, theirs = (data.draw(st.lists(st.sampled_from(lines), min_size=1)) for _ in range(2))
    plain, compacted = fold(*ours, *theirs), fold(*fold(*ours).compacted()[0], *theirs)
    assert compacted.entry["deprecated"] == plain.entry["deprecated"]
    if not plain.entry["deprecated"]:
        assert fields(compacted) == fields(plain)


def test_edits_to_different_fields_both_survive():
    first = created()
    state = fold(edited(first, title="Ours"), edited(first, rule="Theirs"))
    assert (state.entry["title"], state.entry["rule"], state.conflicts) == ("Ours", "Theirs", [])


def test_the_higher_revision_wins_and_the_other_is_reported_until_settled():
    first = created()
    ours, theirs = edited(edited(first, title="Draft"), title="Ours"), edited(first, title="Theirs")
    assert fold(ours, theirs).conflicts == [{"field": "title", "kept": "Ours", "other": "Theirs"}]
    settled = edited(ours, theirs)
    later = edited(theirs, rule="Unrelated")
    assert fold(ours, theirs, settled, later).conflicts == []
    assert fold(settled, later).entry["title"] == "Ours"


def test_a_restore_undoes_only_the_deprecation_it_saw():
    first = created()
    ours = edited(edited(first, deprecated=True), deprecated=False)
    theirs = edited(edited(first, title="Wrong after all"), deprecated=True)
    assert not fold(first, ours).entry["deprecated"]
    assert fold(ours, theirs).entry["deprecated"]


def test_typed_lines_follow_last_line_wins_and_stubs_keep_the_text():
    second = {**BASE, "title": "Second"}
    assert fold(BASE, second).entry["title"] == "Second"
    assert fold(BASE, second, BASE).entry["title"] == BASE["title"]
    retired = fold(BASE, second, {"id": BASE["id"], "deprecated": True, "_meta": {"superseded_by": "x"}})
    assert (retired.entry["title"], retired.entry["_meta"]["superseded_by"]) == ("Second", "x")


def test_a_typed_line_that_a_merge_repeats_does_not_undo_a_deprecation():
    assert fold(BASE, {"id": BASE["id"], "deprecated": True}, BASE).entry["deprecated"]


def test_a_typed_line_succeeds_sealed_ones_but_does_not_restore():
    first = created()
    typed = {**BASE, "title": "Typed"}
    assert fold(first, edited(first, title="Saved"), typed).entry["title"] == "Typed"
    assert fold(first, edited(first, deprecated=True), typed).entry["deprecated"]


def test_adopted_lines_are_ignored_wherever_a_merge_puts_them():
    second = {**BASE, "title": "Second"}
    (adopted,), _ = fold(BASE, second).compacted()
    assert fields(fold(adopted, second, BASE)) == fields(fold(BASE, second))


@pytest.mark.parametrize("original_returns", [False, True])
def test_a_line_edited_in_place_survives_a_concurrent_update(original_returns):
    first = created()
    by_hand = first.replace(b"Seen in production", b"Seen in staging")
    others = [edited(first, title="Theirs"), *[first] * original_returns]
    for lines in ([by_hand, *others], [*others, by_hand]):
        for state in (fold(*lines), fold(*fold(*lines).compacted()[0])):
            assert (state.entry["title"], state.entry["content"]) == ("Theirs", ["Seen in staging"])


def test_a_reformatted_line_is_the_same_version():
    line = created()
    reformatted = Version(json.dumps(json.loads(line), sort_keys=True).encode())
    assert reformatted.sealed
    assert reformatted.hash == Version(line).hash
