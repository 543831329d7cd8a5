import asyncio
import json
import os
import sys

import mcp
import pytest

from efm.capture.digest.instruction import LESSONS
from tests.client import drive
from tests.client.fixtures import claude, installation, project, real_client  # noqa: F401
from tests.installed import install
from tests.support import entry

LESSON = {"title": "Refunds go through total()", "rule": "Call total()", "source": ["src/app.py::refund"]}


def session(repo, conversation):
    async def run():
        server = mcp.StdioServerParameters(
            command=sys.executable, args=["-m", "efm", "mcp"], cwd=repo.root, env=dict(os.environ)
        )
        async with mcp.Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            await conversation(client, call)

    asyncio.run(run())


def test_the_tools(repo):
    saved = repo.add(classification="hard", severity="S1", paths=["src/"], guard={"forbid": "float"})
    repo.commit()
    repo.write("src/new.py", "x = float(1)\n")

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["efm_propose"]
        assert (await call("efm_search", query="rounding"))["hits"][0]["id"] == saved
        assert (await call("efm_show", id=saved))["severity"] == "S1"
        assert saved in json.dumps(await call("efm_for_file", path="src/app.py"))
        assert (await call("efm_graph", term=saved))["matches"][0]["id"] == saved
        assert (await call("efm_check"))["violations"][0]["path"] == "src/new.py"
        assert "no entry" in await call("efm_show", id="nope")
        assert "src/nope.py" in await call("efm_propose", **{**LESSON, "source": ["src/nope.py"]})
        assert (await call("efm_propose", **LESSON))["drafts"]
        assert repo.memory.drafts() == []
        await call("efm_propose", **LESSON, dry_run=False)

    session(repo, conversation)
    assert [draft.meta["provenance"]["proposed_by"] for draft in repo.memory.drafts()] == ["mcp"]
    assert repo.git("status", "--porcelain", ".memory") == ""


def test_a_proposal_is_taught_by_the_one_instruction(repo):
    taught = {"situations": ["add a refund"], "triggers": ["RefundError"], "paths": ["src/app.py"]}
    guard = {"forbid": "-total", "bad": ["-total(x)"], "action": "warn"}

    async def conversation(client, call):
        (tool,) = [tool for tool in (await client.list_tools()).tools if tool.name == "efm_propose"]
        assert tool.description.endswith(LESSONS[LESSONS.index("- `situations`") :].strip())
        assert len(tool.description) <= 2048  # a client may cut a longer one
        assert "is not in" in await call("efm_propose", **LESSON, quote="words that nobody wrote")
        quoted = {**LESSON, **taught, "guard": guard, "quote": "def refund(order)"}
        assert "src/app.py:10" in (await call("efm_propose", **quoted, dry_run=False))["notes"][0]

    session(repo, conversation)
    (draft,) = repo.memory.drafts()
    assert taught.items() <= draft.to_dict().items() and guard.items() <= draft.guard.items()
    assert draft.meta["quote"] == "def refund(order)"


@pytest.mark.fault("Index")
@pytest.mark.fault("Stale")
def test_a_running_server_sees_other_processes_supersede_and_rebuild(repo):
    old = repo.add()

    async def conversation(_, call):
        async def found():
            return [hit["id"] for hit in (await call("efm_search", query="totals"))["hits"]]

        assert await found() == [old]
        new = repo.memory.add(entry("Totals use banker's rounding")).entry.id
        repo.memory.deprecate(old, by=new)
        assert await found() == [new]
        repo.memory.sync(full=True)
        assert await found() == [new]
        (repo.root / ".memory/cache/index.db").write_bytes(b"garbage" * 999)
        assert await found() == [new]

    session(repo, conversation)


def test_the_real_client_searches_through_the_installed_server(claude, installation, tmp_path):  # noqa: F811
    with_extra = install(installation.wheel, tmp_path / "with mcp", "mcp")
    saved = claude.repo.add("Pelican invoices are rounded once")
    claude.repo.write(
        ".mcp.json", json.dumps({"mcpServers": {"efm": {"command": with_extra.efm, "args": ["mcp"]}}})
    )
    load = drive.tool("ToolSearch", query="select:mcp__efm__efm_search")
    search = drive.tool("mcp__efm__efm_search", query="pelican")
    result = claude(load, search, "Done", args=["--allowedTools", "mcp__efm"], env={"MCP_TIMEOUT": "60000"})
    assert result.first_seen(saved) == 2
