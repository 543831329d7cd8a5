import json
import os
import subprocess
import sys

import pytest

from tests.support import entry

TITLES = ["Totals are rounded once", "Refunds are negative amounts", "Prices exclude sales tax"]


@pytest.fixture(autouse=True)
def three_drafts(repo):
    repo.memory.propose([entry(title) for title in TITLES])


def editor(tmp_path, *replacements):
    """An environment whose editor makes one replacement each time it is opened."""
    (tmp_path / "edits.json").write_text(json.dumps(replacements))
    script = tmp_path / "editor.py"
    script.write_text(
        "import json, pathlib, sys\n"
        "edits, file = pathlib.Path(__file__).with_name('edits.json'), pathlib.Path(sys.argv[1])\n"
        "first, *rest = json.loads(edits.read_text())\n"
        "edits.write_text(json.dumps(rest))\n"
        "file.write_text(file.read_text().replace(*first, 1))\n"
    )
    return {**os.environ, "VISUAL": f'"{sys.executable}" "{script}"'}


def test_approve_reject_and_skip(repo):
    repo.add("Totals of refunds are rounded by the ledger")
    done = repo.efm("review", "--json", stdin="x\na\nreject\ns\n")
    assert [each["title"] for each in json.loads(done.stdout)] == TITLES[:1]
    assert [each.title for each in repo.memory.drafts()] == TITLES[2:]
    assert "Similar entries" in done.stderr and "1 approved, 1 rejected, 1 left." in done.stderr


def test_the_end_of_input_decides_nothing(repo):
    assert "0 approved, 0 rejected, 3 left." in repo.efm("review").stdout


def test_a_refused_edit_is_kept_for_the_next_try(repo, tmp_path):
    env = editor(tmp_path, ('"Totals are rounded once"', '"Round last'), ('"Round last', '"Round last"'))
    done = repo.efm("review", stdin="e\ne\na\n", env=env)
    assert "not valid JSON" in done.stdout
    assert [each.title for each in repo.memory.entries()] == ["Round last"]
    assert not repo.memory.propose([entry(TITLES[0])])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_in_a_terminal_one_key_is_enough(repo):
    import termios
    import time

    terminal, device = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "efm", "review"], cwd=repo.root, stdin=device, stdout=device, stderr=device
    )
    shown = b""
    for asked, key in enumerate(b"aq", 1):
        while shown.count(b"[q]uit") < asked:
            shown += os.read(terminal, 4096)
        while termios.tcgetattr(device)[3] & termios.ICANON and process.poll() is None:
            time.sleep(0.01)  # a key typed before the terminal is raw would be discarded
        os.write(terminal, bytes([key]))
    while b" left." not in shown:
        shown += os.read(terminal, 4096)
    assert process.wait(60) == 0
    os.close(terminal)
    os.close(device)
    assert [each.title for each in repo.memory.entries()] == TITLES[:1]


def test_situations_can_be_added_in_the_editor(repo, tmp_path):
    env = editor(tmp_path, ('"situations": []', '"situations": ["sum up a basket"]'))
    assert "Situation: sum up a basket" in repo.efm("review", stdin="e\na\nq\n", env=env).stdout
    assert repo.memory.entries()[0].situations == ["sum up a basket"]


def test_a_conversation_is_judged_by_its_quote(repo):
    message = {"role": "user", "content": "From now on, install with pnpm."}
    transcript = repo.write("abc.jsonl", json.dumps({"type": "user", "message": message}) + "\n")
    [draft] = repo.memory.harvest(transcript)
    said = repo.efm("drafts", "show", draft.id).stdout
    assert said.index("Quote: From now on") < said.index("(go by the quote above)")
