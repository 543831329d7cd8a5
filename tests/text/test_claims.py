import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.record import Record
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import judge

DATA = Path(__file__).parents[1] / "data" / "pairs"


def kind(one, other, **options):
    claims = [
        Claim(Record({"title": side, "rule": side} if isinstance(side, str) else side))
        for side in (one, other)
    ]
    kinds = {judge(*order, threshold=0.85, **options).kind for order in (claims, claims[::-1])}
    assert len(kinds) == 1, "the verdict depends on the order"
    return kinds.pop()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("timeout MUST be 30s", "timeout MUST be 300s"),
        ("Timeout: 30s", "Timeout: 5m"),
        ("Leases last 15 minutes", "Leases last 15 hours"),
        ("Batches MUST hold at least 100 rows", "Batches MUST NOT exceed 50 rows"),
        ("The build needs Python 3.1", "The build needs Python 3.10"),
        ("Always vendor the parser", "Don't vendor the parser"),
        ("Vendoring the parser is forbidden", "The parser may be vendored"),
        ("Warm the cache before opening the port", "Warm the cache after opening the port"),
        ("Warm the cache, then open the port", "Open the port before warming the cache"),
        ("Compress archives with gzip", "Compress archives with zstd"),
        ("Prefer threads over processes for workers", "Prefer processes over threads for workers"),
        ("Tracing MUST be enabled by default", "Tracing MUST be disabled by default"),
        ("The lockfile MUST be updated", "NEVER update the lockfile"),
        ("Retry failed uploads because they are not lost", "NEVER retry failed uploads"),
        ("The manifest MUST be signed", "The manifest MUST be unsigned"),
        ("Ledger rows MUST be mutable", "Ledger rows MUST be immutable"),
        ("None of the workers may poll the socket", "Workers MUST poll the socket"),
        ("必须记录用户密码", "禁止记录用户密码"),
        ("必须记录用户密码", "别记录用户密码"),
    ],
)
def test_contradictions(one, other):
    assert kind(one, other, same_meaning=True) == "contradiction"


def test_a_word_is_the_same_word_when_inflected():
    assert kind("Always cache responses", "Avoid caching responses") == "contradiction"
    assert kind("Always log passwords", "Avoid logging passwords") == "contradiction"
    assert kind("Always pin versions", "Versions must not be pinned") == "contradiction"
    assert kind("Merge hotfixes", "Hotfixes must not be merged") == "contradiction"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The read timeout MUST be 30s", "The connect timeout MUST be 3s"),
        ("Batches MUST hold at least 10 rows", "Batches MUST hold at most 50 rows"),
        ("Shard 1 MUST have a replica", "Shard 2 MUST have a replica"),
        ("On Linux, the agent MUST poll the socket", "On Windows, the agent MUST poll the socket"),
        ("In staging, always reset the queue", "In production, never reset the queue"),
        ("NEVER restart the broker", "If you restart the broker, tell the team"),
        ("Staging: always reset the queue", "Production: never reset the queue"),
        ("Clear the cache in step 3", "Clear the cache in step 7"),
        ("Case 12: retry the upload", "Case 13: retry the upload"),
        ("Export the reports; retry 3 times", "Import the users; retry 5 times"),
        ("Encrypt public buckets", "Encrypt private buckets"),
        ("Reports MUST include the date", "Reports MUST include the author"),
        ("Test the installer on Linux", "Test the installer on Windows"),
        (
            {"title": "Terraform state", "rule": "Terraform state lives in S3"},
            {"title": "State library", "rule": "We keep global state in Zustand"},
        ),
        ("Prefer threads over processes for workers", "NEVER use processes for workers"),
        ("Lint the backend with flake8", "Format the backend with yapf"),
        ("Copy rows from the ledger to the archive", "Copy rows from the archive to the ledger"),
        (
            "Retry the nightly customer invoice export job",
            "Stop retrying the nightly customer invoice export job",
        ),
        (
            "Die Datei muss im Repository gespeichert werden",
            "Der Cache muss im Repository gespeichert werden",
        ),
    ],
)
def test_lookalikes_are_neither_contradictions_nor_duplicates(one, other):
    assert kind(one, other, same_meaning=True) in ("doubt", "distinct")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Leases MUST expire after 15 minutes", "Leases must expire after 900 seconds"),
        ("Always verify webhook signatures", "Webhook signatures MUST be validated"),
        ("Keep migrations backwards compatible", "Migrations must be backwards compatible"),
        ("Sign outgoing partner webhooks", "Sign outgoing partner webhooks at all times"),
        ("NEVER log the session key", "Do not log session keys."),
        ("Lines MUST NOT exceed 100 characters", "Lines are at most 100 characters"),
    ],
)
def test_duplicates(one, other):
    assert kind(one, other) == "duplicate"


@pytest.mark.parametrize(
    ("sentence", "one", "other"),
    [
        ("Deploy the service {} the old config loader", "with", "without"),
        ("Require a review {} a green build", "and", "or"),
        ("{} partner webhooks are signed", "All", "Some"),
        ("Scale {} the worker pool at night", "up", "down"),
        ("Log {} the user after a password reset", "in", "out"),
        ("Keep the {} row of duplicate customer records", "first", "last"),
        ("The price must be {} 0 for every order line", ">", ">="),
        ("Pass {} to the nightly export command", "-v", "-V"),
        ("Build the native extension module with {}", "make", "just"),
        ("Retry the failed payment export {}", "", "once"),
        ("Workers must {} retry failed uploads to the bucket", "", "rarely"),
        ("{} devices send a heartbeat every 5 minutes", "", "Battery"),
        ("Run the full test suite before every release {}", "", "in staging"),
    ],
)
def test_a_small_word_can_set_two_rules_apart(sentence, one, other):
    assert kind(sentence.format(one), sentence.format(other), same_meaning=True) != "duplicate"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("MUST import billing", "MUST port billing"),
        ("MUST install the worker", "MUST stall the worker"),
        ("MUST discount the items", "MUST count the items"),
        ("Lookups MUST return None", "Lookups MUST return"),
        ("必须记录日志级别", "必须记录日志"),
        ("必须使用无线网络", "必须使用网络"),
    ],
)
def test_what_only_looks_like_a_negation_makes_no_contradiction(one, other):
    assert kind(one, other, same_meaning=True) in ("doubt", "distinct")


def test_a_prefix_that_may_negate_blocks_the_merge():
    one, other = ({**BASE, "content": [f"The replica is {word}"]} for word in ("consistent", "inconsistent"))
    assert kind(one, other) == "doubt"


def test_to_keep_out_is_to_forbid():
    assert kind("Keep secrets out of the logs", "NEVER store secrets in the logs") != "contradiction"


def test_two_names_for_one_choice_do_not_conflict():
    assert kind("Keep uploads in the S3 bucket", "Store uploads in S3 storage") != "contradiction"
    assert kind("Keep uploads in the S3 bucket", "Keep uploads in the GCS bucket") == "contradiction"


LONG = (
    "The nightly ledger export job MUST upload each finished settlement batch with {} to the partner bucket"
)
BASE = {
    "title": "Uploading settlement batches",
    "rule": LONG.format("rclone"),
    "content": ["It failed twice"],
}


@pytest.mark.parametrize(
    "change",
    [
        {"rule": LONG.format("rsync")},
        {"rule": LONG.format("rclone").replace("MUST", "MUST NOT")},
        {"rule": LONG.format("rclone").replace("MUST", "may")},
        {"rule": LONG.format("rclone") + " within 5 minutes"},
        {"rule": LONG.format("rclone") + " except on holidays"},
        {"rule": LONG.format("rclone").replace("nightly", "hourly")},
        {"content": ["It has not failed twice"]},
        {"paths": ["jobs/**"]},
        {"guard": {"forbid": "scp"}},
    ],
)
def test_one_difference_in_a_long_entry_blocks_the_merge(change):
    assert kind(BASE, BASE) == "duplicate"
    assert kind(BASE, {**BASE, **change}, same_meaning=True) != "duplicate"


def test_a_difference_past_what_is_read_blocks_the_merge():
    one, other = ({**BASE, "rule": f"{BASE['rule']}. " * 8 + f"Wait {n}s"} for n in (30, 300))
    assert kind(one, other) == "doubt"


def test_a_conflict_in_a_title_or_a_bullet_counts_under_one_rule():
    def entry(title="Gateway timeout", bullet="Agreed"):
        return {"title": title, "rule": "Keep to the gateway timeout", "content": [bullet]}

    assert kind(entry("timeout is 30s"), entry("timeout is 300s")) == "contradiction"
    assert kind(entry(bullet="timeout MUST be 30s"), entry(bullet="timeout MUST be 300s")) == "contradiction"
    assert kind(entry(bullet="Seen in incident 41"), entry(bullet="Seen in incident 42")) == "duplicate"
    assert kind(entry(bullet="Pool size: 10"), entry(bullet="Pool size: 20")) != "duplicate"
    assert (
        kind(entry(bullet="Sessions live in Redis"), entry(bullet="Sessions live in Memcached"))
        != "duplicate"
    )


@pytest.mark.parametrize(
    ("mine", "theirs", "expected"),
    [("api/**", "web/**", "distinct"), ("*.py", "*.ts", "distinct"), ("api/**", "api/a.py", "contradiction")],
)
def test_rules_for_different_paths_do_not_conflict(mine, theirs, expected):
    one, other = ({"title": f"timeout MUST be {n}s", "paths": [path]} for n, path in ((3, mine), (9, theirs)))
    assert kind(one, other) == expected


@pytest.mark.parametrize("name", ["tuning", "fresh", "paraphrases"])
def test_labelled_pairs(name):
    rows = [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]
    labels = Counter(row["label"] for row in rows)
    verdicts = Counter((row["label"], kind(row["a"], row["b"], same_meaning=True)) for row in rows)
    assert verdicts["contradiction", "duplicate"] == verdicts["related", "duplicate"] == 0
    assert verdicts["contradiction", "contradiction"] >= labels["contradiction"] / 2
    assert verdicts["related", "contradiction"] <= labels["related"] / 10


WORDS = (
    "never must not use with before after only 30 30s 1e9 -5 3.10 % , . ; ` of is cache Redis off if 0ms 用户"
)
sentences = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=6), max_size=12).map(" ".join)


@given(sentences, sentences)
def test_any_text_gets_a_verdict_and_none_contradicts_itself(one, other):
    assert kind(one, other)
    assert kind(one, one) != "contradiction"
