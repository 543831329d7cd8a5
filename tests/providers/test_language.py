"""One contract for every language model, through its real SDK."""

import json

import pytest
from pydantic import BaseModel

from efm.core.project import Project
from efm.providers import ProviderError
from efm.providers.language import ask, forget_replies
from efm.providers.services import SERVICES
from efm.schema.config import resolve
from efm.schema.sections.providers import retired_models
from tests.providers.servers import KEY, Provider

TOKEN = "ghp_" + "k3Jd9Xq2Lm8Vt5Rw1Zp7Yb4Nc6Hs0Fg2Ae9U"


class Verdict(BaseModel):
    conflicting_ids: list[str]
    why: str


VERDICT = Verdict(conflicting_ids=["a", "b"], why="30 is not 300")


@pytest.fixture(params=sorted(SERVICES))
def name(request):
    return request.param


@pytest.fixture
def judge(repo, server, name, monkeypatch):
    server.connect(repo, name, monkeypatch)
    server.answer = lambda prompt: VERDICT.model_dump_json()

    def judge(prompt="Do a and b conflict?", check=None, deadline=None, **settings):
        config = resolve({"reasoning": {"enabled": True, "provider": name, **settings}})
        options = {"system": "You judge rules.", "reply": Verdict, "check": check, "deadline": deadline}
        return ask(Project(repo.root), config, prompt=prompt, **options)

    return judge


def test_the_answer_is_structured_and_the_request_complete(judge, server, name):
    assert judge(max_tokens=777) == VERDICT
    (request,) = server.requests
    sent = request.path + json.dumps(request.body)
    for part in (
        SERVICES[name].language,
        "You judge rules.",
        "Do a and b conflict?",
        "conflicting_ids",
        "777",
    ):
        assert part in sent
    assert KEY in str(request.headers)


def test_a_question_is_asked_once_for_each_content_and_model(judge, server, repo, name):
    assert judge() == judge()
    assert len(server.requests) == 1
    judge("Another question")
    judge(providers={name: {"model": "another-model"}})
    assert len(server.requests) == 3
    forget_replies(Project(repo.root))
    judge()
    assert len(server.requests) == 4


def test_a_damaged_cache_is_asked_again(judge, repo):
    judge()
    (kept,) = (repo.root / ".memory/cache/replies").iterdir()
    kept.write_bytes(b"\xff{")
    assert judge() == VERDICT


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("cut", "cut off .* reasoning.max_tokens"),
        ("refusal", "declined|not the JSON"),  # Ollama has no sign for a refusal
        ("html", "cannot be read"),
        (401, "refused the key"),
        (429, "rate-limiting"),
        (500, "HTTP 500"),
    ],
)
def test_a_failure_names_its_cause_and_is_not_cached(judge, server, name, fault, reason):
    server.fault = fault
    with pytest.raises(ProviderError, match=f"^{name} .*({reason})"):
        judge()
    server.fault = None
    assert judge() == VERDICT


@pytest.mark.parametrize("text", ["", "Sure! Here it is", '{"why": 3}', "[]"])
def test_a_malformed_answer_is_refused(judge, server, text):
    server.answer = lambda prompt: text
    with pytest.raises(ProviderError, match="not the JSON"):
        judge()


def test_an_answer_that_fails_the_callers_check_is_not_kept(judge, server):
    with pytest.raises(ProviderError, match="invented an id"):
        judge(check=lambda verdict: "it invented an id")
    judge()
    assert len(server.requests) == 2


@pytest.mark.parametrize("fault", ["stall", "drip"])
def test_a_slow_server_is_given_up_on(judge, server, fault):
    server.fault = fault
    with pytest.raises(ProviderError, match="did not answer in time"):
        judge(timeout=0.3)


def test_nothing_is_sent_when_off_late_or_over_budget(judge, server):
    with pytest.raises(ProviderError, match=r"reasoning\.enabled"):
        judge(enabled=False)
    with pytest.raises(ProviderError, match="in time"):
        judge(deadline=0)
    with pytest.raises(ProviderError, match=r"token_budget allows 100"):
        judge("x" * 100, token_budget=100)
    assert not server.requests


@pytest.mark.fault("Secrets")
def test_no_secret_is_sent(judge, server):
    judge(f"Is {TOKEN} still valid? <private>my salary</private>")
    assert TOKEN not in str(server.requests)
    assert "salary" not in str(server.requests)


def test_the_chain_passes_over_what_fails_or_lacks_consent(judge, server, repo, name, monkeypatch):
    unconsented, failing = [other for other in SERVICES if other != name][:2]
    chain = {"provider": unconsented, "fallback": [failing, name]}
    with Provider() as broken:
        broken.connect(repo, failing, monkeypatch)
        broken.fault = 400
        assert judge(**chain) == VERDICT
        server.fault = "cut"
        with pytest.raises(
            ProviderError, match=f"efm consent {unconsented}.*{failing}.*400.*{name}.*cut off"
        ):
            judge("Another question", **chain)


@pytest.mark.parametrize(
    ("name", "old"),
    [("anthropic", "claude-sonnet-4-20250514"), ("gemini", "gemini-2.0-flash"), ("openai", "gpt-4o-mini")],
)
def test_a_retired_default_is_replaced_with_a_notice(judge, server, name, old):
    settings = {"enabled": True, "provider": name, "providers": {name: {"model": old}}}
    judge(**settings)
    assert SERVICES[name].language in str(server.requests)
    assert old not in str(server.requests)
    (notice,) = retired_models(resolve({"reasoning": settings}).reasoning)
    assert old in notice


@pytest.mark.parametrize("name", ["ollama"])
def test_ollamas_window_holds_the_whole_prompt(judge, server):
    judge("用" * 15_000)
    assert server.requests[0].body["options"]["num_ctx"] > 15_000 + 4096


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("openai", {"message": "Check your plan.", "type": "insufficient_quota"}),
        ("openai", {"message": "Raise the cap.", "code": "project_spend_limit_exceeded"}),
        (
            "anthropic",
            {"message": "Wait for May.", "details": {"error_code": "enforced_spend_limit_reached"}},
        ),
        ("gemini", {"message": "Your prepayment credits are depleted."}),
        ("gemini", {"message": "Over quota.", "details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}),
        ("ollama", "you have reached your weekly usage limit"),
    ],
)
def test_spent_credit_is_reported_in_the_servers_words_and_not_retried(judge, server, name, error):
    server.fault = 429, error
    with pytest.raises(ProviderError) as raised:
        judge()
    said = error if name == "ollama" else error["message"]
    assert str(raised.value).endswith(f"has no credit or quota left (HTTP 429: {said})")
    assert len(server.requests) == 1


def test_a_forbidden_model_is_not_blamed_on_the_key(judge, server, name):
    said = "This project may not use that model"
    server.fault = 403, said if name == "ollama" else {"message": said}
    with pytest.raises(ProviderError) as raised:
        judge()
    assert str(raised.value).endswith(f"denied access (HTTP 403: {said})")
    assert len(server.requests) == 1


@pytest.mark.parametrize("name", ["gemini"])
@pytest.mark.parametrize(("delay", "requests"), [("0.01s", 3), ("3000s", 1)])
def test_a_delay_in_the_body_counts_as_retry_after(judge, server, name, delay, requests):
    error = {"message": "Check your plan and billing details.", "details": [{"retryDelay": delay}]}
    server.fault, server.retry_after = (429, error), None
    with pytest.raises(ProviderError, match=r"rate-limiting.*Check your plan"):
        judge()
    assert len(server.requests) == requests
