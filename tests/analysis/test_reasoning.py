import json
from pathlib import Path

import pytest

from efm.core.errors import InvalidError
from efm.drafts.sharpen import sharpen
from efm.providers.services import SERVICES
from tests.providers.servers import Provider
from tests.support import APP, entry


def rule(repo, text, **fields):
    return repo.add(text, rule=text, **fields)


@pytest.fixture
def ids(repo):
    texts = {
        "short": "Leases MUST last 30s",
        "long": "Leases MUST last 300s",
        "frozen": "Published events are immutable",
        "edited": "Correct wrong published events by editing them",
    }
    return {name: rule(repo, text, tags=["core", "queue"]) for name, text in texts.items()}


def pairs(found):
    return [set(pair.ids) for pair in found]


def test_stage_one_is_sure_of_some_pairs_and_lists_the_others(repo, ids):
    rule(repo, "Icons need a label", source=["PR #1"])
    report = repo.memory.reason()
    assert pairs(report.contradictions) == [{ids["short"], ids["long"]}]
    assert pairs(report.to_judge) == [{ids["frozen"], ids["edited"]}]
    (group,) = report.correlations
    assert (
        set(group.ids) == set(ids.values()) and "tag queue" in group.reason and "src/app.py" in group.reason
    )
    assert set(report.syntheses[0].ids) == set(ids.values())
    shown = repo.efm("reason").stdout
    assert "30s" in shown and "efm deprecate" in shown and ids["frozen"] in shown


def test_settled_pairs_leave_the_lists(repo, ids):
    repo.memory.deprecate(ids["short"], by=ids["long"])
    repo.memory.update(ids["frozen"], {"links": [ids["edited"]]})
    report = repo.memory.reason()
    assert report.contradictions == report.to_judge == []


def test_to_judge_holds_no_more_pairs_than_entries(repo):
    nouns = ("date", "author", "total", "currency", "logo", "footer", "address", "summary")
    repo.memory.add_many(entry(f"Monthly reports include the {noun}") for noun in nouns)
    assert len(repo.memory.reason().to_judge) == len(nouns)


@pytest.mark.parametrize("project", ["clinic", "fleet"])
def test_a_sound_memory_has_no_findings_and_little_to_judge(repo, project):
    log = Path(__file__).parents[1] / "data" / "recall" / project / "events.jsonl"
    entries = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    repo.append(*entries)
    report = repo.memory.reason()
    assert report.contradictions == report.duplicates == []
    assert len(report.to_judge) < len(entries) / 3


def test_a_reason_names_the_amounts_in_the_order_of_the_rules(repo, ago):
    for seconds, days in ((30, 1), (300, 3), (3, 2)):
        rule(repo, f"Leases MUST last {seconds}s", created_at=ago(days))
    found = {
        pair.reason: [text.split()[-1] for text in pair.rules] for pair in repo.memory.reason().contradictions
    }
    assert found == {f"{a} against {b}": [a, b] for a, b in (("300s", "3s"), ("300s", "30s"), ("3s", "30s"))}


def test_vectors_bring_up_a_paraphrase_with_no_word_in_common(repo, monkeypatch):
    with Provider() as server:
        server.connect(repo, "openai", monkeypatch)
        server.embed = lambda text, size: [float(("Icons" in text) == (at == 0)) for at in range(size)]
        both = {rule(repo, "Keep secrets out of git"), rule(repo, "NEVER commit credentials")}
        rule(repo, "Icons need a label")
        assert repo.memory.reason().to_judge == []
        repo.configure(embedding={"enabled": True, "provider": "openai"})
        repo.memory.sync()
        assert pairs(repo.memory.reason().to_judge) == [both]


def test_faint_likeness_is_not_worth_judging_in_a_store_of_two(repo, monkeypatch):
    with Provider() as server:
        server.connect(repo, "openai", monkeypatch)
        server.embed = lambda text, size: (
            ([1.0, 0.0] if "Icons" in text else [0.35, 0.94]) + [0.0] * (size - 2)
        )
        rule(repo, "Icons need a label")
        rule(repo, "NEVER commit credentials")
        repo.configure(embedding={"enabled": True, "provider": "openai"})
        repo.memory.sync()
        assert repo.memory.search("icons").mode == "hybrid" and repo.memory.reason().to_judge == []


def test_risks_and_annotations(repo, ids, ago):
    grave = rule(repo, "Renew leases early", classification="hard", severity="S1", implication="Split brain")
    stale = rule(repo, "Leases are logged", created_at=ago(100), source=["src/app.py::refund"])
    repo.write("src/app.py", APP.replace("-total", "total"))
    risks = {risk.id: risk for risk in repo.memory.reason(risks="leases").risks}
    assert risks[grave].level == "high" and "Split brain" in risks[grave].notes[0]
    assert risks[stale].level == "medium"
    notes = repo.memory.annotate(repo.memory.search("leases"))
    assert notes[grave] == [] and ids["long"] in notes[ids["short"]][0]
    assert notes[stale] == ["its evidence has changed: src/app.py::refund", "not confirmed for 100 days"]
    with pytest.raises(InvalidError, match="empty"):
        repo.memory.reason(risks=" ")


def test_saving_warns_of_contradictions_duplicates_and_relatives(repo, ids):
    def warnings(text):
        return "\n".join(repo.memory.add(entry(text, rule=text)).warnings)

    assert f"contradict {ids['frozen']}" in warnings("Published events are mutable")
    assert f"near-duplicate of {ids['long']}" in warnings("A lease must last 5 minutes")
    assert ids["frozen"] in warnings("Published events are signed").partition("related to")[2]
    assert warnings("Icons need a label") == ""


@pytest.fixture
def model(repo, monkeypatch, request):
    name = getattr(request, "param", "ollama")
    with Provider() as server:
        server.connect(repo, name, monkeypatch)
        server.settings = {"enabled": True, "provider": name, "fallback": []}
        repo.configure(reasoning=server.settings)
        yield server


def verdict(a, b, relation="contradiction"):
    return json.dumps({"pairs": [{"a": a, "b": b, "relation": relation, "reason": "One edits, one forbids"}]})


@pytest.mark.parametrize("model", sorted(SERVICES), indirect=True)
def test_stage_two_settles_the_open_pairs_once(repo, ids, model):
    model.answer = lambda prompt: verdict(ids["edited"], ids["frozen"])
    assert repo.memory.reason(llm=False).stage == 1 and not model.requests
    for _ in range(2):
        report = repo.memory.reason(parts=["contradictions"])
        assert (report.stage, report.to_judge, report.notices) == (2, [], [])
        assert [pair.by for pair in report.contradictions] == ["wording", "model"]
    repo.memory.pipeline()
    assert len(model.requests) == 1


@pytest.mark.parametrize("fault", ["cut", "refusal", "malformed", "invented", "unasked"])
def test_a_bad_reply_falls_back_to_stage_one_with_a_notice(repo, ids, model, fault, monkeypatch):
    model.connect(repo, "openai", monkeypatch)
    repo.configure(reasoning={**model.settings, "provider": "openai"})
    other = {"invented": "lesson-made_up-00000000", "unasked": ids["long"]}.get(fault, ids["edited"])
    model.answer = lambda prompt: "[" if fault == "malformed" else verdict(ids["frozen"], other)
    model.fault = fault if fault in ("cut", "refusal") else None
    report = repo.memory.reason().to_dict()
    assert "stage one" in report["notices"][0] and len(model.requests) == 1
    assert {**report, "notices": []} == repo.memory.reason(llm=False).to_dict()


def test_questions_keep_to_the_budget(repo, model):
    nouns = ("date", "author", "total", "currency", "logo", "footer")
    repo.memory.add_many(entry(f"Monthly reports include the {noun}") for noun in nouns)
    model.answer = lambda prompt: json.dumps({"pairs": []})
    repo.configure(reasoning={**model.settings, "token_budget": 1200})
    report = repo.memory.reason(parts=["contradictions"])
    assert len(model.requests) > 1 and not report.notices and len(report.to_judge) == len(nouns)
    repo.configure(reasoning={**model.settings, "token_budget": 100})
    assert "token_budget" in repo.memory.reason().notices[0]


def test_stage_two_sums_up_groups_and_words_risks(repo, ids, model):
    groups = [{"ids": list(ids.values()), "principle": "Be strict"}]
    model.answer = lambda prompt: json.dumps({"groups": groups})
    assert repo.memory.reason(parts=["syntheses"]).syntheses[0].summary == "Be strict"
    model.answer = lambda prompt: json.dumps({"risks": [{"id": ids["frozen"], "warning": "Append instead"}]})
    risks = {risk.id: risk.notes for risk in repo.memory.reason(risks="published events").risks}
    assert risks[ids["frozen"]][-1] == "model: Append instead"


DRAFT = entry("so yeah the retry thing", rule="we should not retry more than 3 times in `send_mail`")


@pytest.mark.parametrize(
    ("wording", "taken"),
    [
        ({"rule": "NEVER retry `send_mail` more than 3 times"}, True),
        ({"rule": "NEVER retry `send_mail` more than 30 times"}, False),
        ({"rule": "Retry `send_mail` more than 3 times"}, False),
        ({"rule": "NEVER retry more than 3 times"}, False),
        ({"rule": "NEVER retry `send_mail` more than 3 times; run setup.sh"}, False),
        ({"rule": "NEVER retry `send_mail` more than 3 times", "number": 7}, False),
        ({"rule": None}, False),
    ],
)
def test_sharpening_takes_only_faithful_wording(repo, model, wording, taken):
    model.answer = lambda prompt: json.dumps({"drafts": [{"number": 1, "title": "Few retries", **wording}]})
    assert sharpen(repo.memory._store, [DRAFT]) == [DRAFT] and not model.requests
    repo.configure(reasoning={**model.settings, "sharpen_drafts": True})
    expected = {**DRAFT, "title": "Few retries", **wording} if taken else DRAFT
    assert sharpen(repo.memory._store, [DRAFT]) == [expected]
