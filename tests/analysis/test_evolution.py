import shlex

import pytest

from efm.core.errors import InvalidError, NotFoundError
from tests.support import APP, entry


def score(repo, entry_id):
    (confidence,) = repo.memory.evolve(entry_id).confidence
    return confidence


def run(repo, command):
    for part in command.split(" && "):
        repo.efm(*shlex.split(part)[1:])


def test_confidence_is_the_weighted_sum_of_its_parts(repo, ago):
    fresh = score(repo, repo.add("Fresh and pinned"))
    assert (fresh.score, fresh.level, fresh.source_validity) == (0.85, "high", 1)
    old = score(repo, repo.add("Half a life old", created_at=ago(120)))
    assert (old.score, old.age_factor) == (0.7, 0.5)
    confirmed = score(repo, repo.add("Confirmed lately", created_at=ago(900), last_verified=ago(60)))
    assert confirmed.score == pytest.approx(0.3 + 0.3 * 0.5**0.5 + 0.15 * 0.67 + 0.25, abs=0.001)
    hearsay = score(repo, repo.add("From a pull request", source=["PR #12"]))
    assert (hearsay.source_quality, hearsay.source_validity) == (0.5, 0.5)


def test_the_weights_are_settings(repo, ago):
    weights = {"source_quality": 0, "age_factor": 0.5, "verification_boost": 0, "source_validity": 0}
    repo.configure(evolution={"confidence_half_life_days": 10, "confidence_weights": weights})
    assert score(repo, repo.add(created_at=ago(20))).score == 0.25


@pytest.mark.parametrize(
    ("text", "validity", "action"),
    [
        ("# moved down\n" + APP, 1, None),
        (APP.replace("amount, 2", "amount, 3"), 0.25, "reverify"),
        (None, 0, "deprecate"),
    ],
)
def test_validity_follows_the_evidence(repo, text, validity, action):
    saved = repo.add()
    assert score(repo, saved).source_validity == 1
    repo.write("src/app.py", text) if text else (repo.root / "src/app.py").unlink()
    report = repo.memory.evolve()
    assert report.confidence[0].source_validity == validity
    assert [s.action for s in report.deprecations + report.reverify] == [action] * bool(action)


def test_age_alone_never_retires_an_entry(repo, ago):
    repo.configure(evolution={"deprecation_confidence_threshold": 0.9})
    saved = repo.add(created_at=ago(4000))
    report = repo.memory.evolve()
    assert report.deprecations == []
    run(repo, report.reverify[0].command)
    assert score(repo, saved).score == 1


def test_each_suggested_command_works(repo):
    repo.write("src/old.py", "LEGACY_LIMIT = compute_limit(5)\n")
    repo.add("The old limit is cached", source=["src/old.py"])
    keeper = repo.add("Refunds are rounded at the end", classification="hard", severity="S1")
    twin = repo.add("Round refunds at the end")
    repo.append({**entry("Replaced long ago"), "id": "odd id; $(x)", "_meta": {"superseded_by": keeper}})
    (repo.root / "src/old.py").unlink()
    report = repo.memory.evolve()
    assert report.duplicates == [[keeper, twin]]
    for suggestion in report.merges + report.deprecations:
        run(repo, suggestion.command)
    assert [saved.id for saved in repo.memory.entries()] == [keeper]


def test_orphans_have_no_link_supersession_file_or_tag(repo):
    def add(title, number, **fields):
        return repo.add(title, source=[f"PR #{number}"], **fields)

    alone = add("Stands alone", 1, tags=["solo"])
    target = add("Is linked to", 2)
    add("Links by id", 3, links=[target])
    add("Is named", 4)
    add("Links by title", 5, content=["See [[is named]]"])
    add("Has a tag", 6, tags=["Queue"])
    add("Shares the tag", 7, tags=["queue"])
    repo.add("Cites a file")
    repo.add("Cites the same file", source=["src/app.py::refund"])
    repo.memory.deprecate(add("Was replaced", 8), by=add("Replaces another", 9))
    assert [orphan.id for orphan in repo.memory.evolve().orphans] == [alone]


def test_confidence_reaches_ranking(repo, ago):
    titles = ("Gateway retries alpha", "Gateway retries omega")
    for stale, fresh in (titles, titles[::-1]):
        repo.write(".memory/events.jsonl", "")
        repo.add(stale, created_at=ago(700))
        expected = repo.add(fresh)
        repo.memory.pipeline(["sync_embeddings", "evolution_check"])
        assert repo.memory.search("gateway retries")[0].id == expected


def test_the_command_shows_each_part_and_copes_with_odd_stores(repo):
    assert "no live entries" in repo.efm("evolve").stdout
    assert repo.json("evolve")["duplicates"] == []
    repo.append({"id": "bare", "title": "No date and no source"})
    saved = repo.add()
    shown = repo.efm("evolve", "--confidence", saved).stdout
    assert "0.85" in shown and "bare" not in shown
    assert all(part in shown for part in ("source quality", "age", "verification", "source validity"))
    assert repo.json("evolve")["health"] == {"score": 0.425, "entries": 2, "high": 1, "medium": 0, "low": 1}
    with pytest.raises(NotFoundError):
        repo.memory.evolve("lesson-none-00000000")
    with pytest.raises(InvalidError, match="colour"):
        repo.memory.evolve(parts=["colour"])


def test_analysis_leaves_the_log_and_git_status_unchanged(repo, ago):
    repo.add("timeout MUST be 30s", created_at=ago(400))
    repo.add("timeout MUST be 300s", created_at=ago(30))
    repo.add("The timeout must be 300s", created_at=ago(30))
    repo.append(entry("Typed by hand", id="lesson-app-0000abcd"))
    repo.write("src/app.py", "# shifted\n" + APP)
    repo.commit()
    before = repo.log.read_bytes()
    for command in ("evolve", "reason", "verify", "search timeout --annotate", "consolidate", "pipeline"):
        assert repo.efm(*command.split(), status=None).stdout
        assert repo.log.read_bytes() == before, command
    assert repo.git("status", "--porcelain") == ""
