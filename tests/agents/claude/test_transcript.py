import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.transcripts import agent, records, tool, user
from efm.agents.claude.transcript import Transcript
from efm.capture import quality
from efm.capture.conversation.exchanges import Conversation
from efm.drafts.transcript import LONGEST_RECORD
from efm.schema.entry import validate


def line(turn, **fields):
    return b"".join(json.dumps({**record, **fields}).encode() + b"\n" for record in records(turn, "s"))


def spoken(data):
    return [turn.text for turn in Transcript(io.BytesIO(data)) if turn.role in ("user", "assistant")]


def findings(data):
    exchanges = Conversation().exchanges(Transcript(io.BytesIO(data)))
    return [finding for exchange in exchanges for _, finding in exchange.findings]


@pytest.mark.parametrize(
    "data",
    [
        line(agent("x"), type="api-request-blob"),
        line(agent("x"), isApiErrorMessage=True),
        line(agent("x"), isSidechain=True),
        line(user("x"), isMeta=True),
        line(user("x"), isCompactSummary=True),
        line(user("x"), origin={"kind": "task-notification"}),
        line(user("<command-name>/x</command-name>")),
        line(user("<local-command-stdout>x</local-command-stdout>")),
        line(tool("Read", "x")),
    ],
    ids=range(9),
)
def test_only_the_user_and_the_agent_are_heard(data):
    assert spoken(data + line(user("hello"))) == ["hello"]


def test_a_copied_record_is_read_once():
    assert spoken(line(agent("a")) * 2) == ["a"]


def test_a_bom_crlf_blank_lines_and_an_oversized_record_are_passed_over():
    huge = line(agent("x" * 2 * LONGEST_RECORD))
    data = b"\xef\xbb\xbf" + line(user("a")) + b"\n[1]\n" + huge + line(agent("b")).rstrip()
    assert spoken(data.replace(b"\n", b"\r\n")) == ["a", "b"]


def test_a_line_that_is_still_being_written_is_left_for_later():
    first, second = line(user("a")), line(agent("b"))
    transcript = Transcript(io.BytesIO(first + second[:30]))
    assert len(list(transcript)) == 1 and transcript.end == len(first)


KEYS = "type message content text uuid sessionId attachment origin kind id tool_use_id input command name"
VALUES = "user assistant attachment text tool_use tool_result Bash Edit instructions \ud800"
anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from(VALUES.split()),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=15,
)
PIECES = (
    "LESSON:|Fix:|Error:|Root cause|### Decision|never|MUST|we use|no,|because|it turns out|let's go with|or"
    "|the cache|drops keys|`|```|\"|**|<private>|</private>|<b>|\n|\n\n|- |.|?|:|(|&&|--flag|A=1|make|'|''|;"
)
prose = st.lists(st.sampled_from([*PIECES.split("|"), "|"]) | st.text(max_size=3), max_size=25).map(" ".join)
turns = st.one_of(
    prose.map(user),
    prose.map(agent),
    st.builds(
        lambda a, b, failed: tool("Bash", a, is_error=failed, command=f"make {b}"),
        prose,
        prose,
        st.booleans(),
    ),
)
damaged = st.one_of(
    st.binary(max_size=40),
    anything.map(lambda value: json.dumps(value).encode()),
    st.builds(
        lambda kind, content: line({"type": kind, "message": {"content": content}}),
        st.sampled_from(["user", "assistant"]),
        anything,
    ),
    st.builds(lambda turn, cut: line(turn)[:cut], turns, st.integers(0, 200)),
    st.just(b"[" * 100_000),
)


@given(st.lists(damaged, max_size=6))
def test_damaged_lines_cost_only_themselves(lines):
    data = b"\n".join([line(user("first")), *lines, line(agent("last"))])
    heard = spoken(data)
    assert (heard[0], heard[-1]) == ("first", "last")
    assert all(finding.quote for finding in findings(data))


@given(st.lists(turns, max_size=6))
def test_whatever_is_said_a_finding_that_passes_is_a_valid_entry(said):
    for finding in filter(quality.passes, findings(b"".join(map(line, said)))):
        assert validate({**finding.entry(), "source": ["conversation:s"]})["title"]
