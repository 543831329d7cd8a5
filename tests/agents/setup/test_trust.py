"""What `efm doctor` says of each client. The verdicts are those that the real clients gave."""

import json

import pytest

from efm.agents.setup.clients import OTHERS
from efm.core.files import write_atomic

# As Codex 0.177.3 lists them for EFM's hooks.
HASHES = {
    "pre_tool_use": "fb4c83850ba37fbc51ff47351f922c06a0b9e1efd5001895f892492b55443822",
    "post_tool_use": "23c908d3eac260eb5c0809ff208467838cacf7a5eb981fcdfba582293b8ec3c7",
    "pre_compact": "3c2a228e7e7853c2a03757d57ecadcc60481d0b7162f32111c02e03f3ae572d0",
    "session_start": "0efada61def962a5ebc542242793d9ba7010dcbe5e72fa1a737634991425d759",
    "session_end": "e53d0bfa628243f9e08f32a0b06f6aec6acccde31d3f85b59819c44dfd6b2024",
    "user_prompt_submit": "014fa90f0d77f0fba747f688426891bff8544b6a156f845ac621bf66ce764815",
    "subagent_start": "eb12ec0f4093c9241791328fb605aa701d442d97e59c52ed359c52eb8b8a5ff7",
    "stop": "8708cb201655bd61a7552f26ac2cb391917cac5c0ef2201aebca2ac2396d56e5",
}


def findings(clone, name):
    checks = clone.memory.doctor().checks
    return "\n".join(f"{check.status} {check.message}" for check in checks if check.name == name)


def trust_in_codex(clone, user, *, hooks=HASHES, more=""):
    lines = [f"[projects.'{clone.root}']\ntrust_level = 'trusted'\n"]
    for event, digest in hooks.items():
        key = f"{clone.root / '.codex' / 'hooks.json'}:{event}:0:0"
        lines.append(f"[hooks.state.'{key}']\ntrusted_hash = 'sha256:{digest}'\n{more}")
    write_atomic(user / ".codex/config.toml", "".join(lines))


def test_init_describes_the_trust_step_and_leaves_it_to_the_person(clone, user):
    notes = " ".join(clone.init(agents=OTHERS, preset="minimal").notes)
    assert notes.count("does not trust this folder") == 3 and "/hooks" in notes
    assert list(user.iterdir()) == []
    diagnosis = clone.memory.doctor()
    assert diagnosis.ok and "claude" not in str(diagnosis).lower()
    assert str(diagnosis).count("test entry was delivered") == 3


@pytest.mark.skipif("os.name == 'nt'", reason="there Codex hashes the other command")
def test_codex_trusts_each_hook_by_its_text_and_place(clone, user):
    clone.init(agents=["codex"], preset="minimal")
    trust_in_codex(clone, user, hooks={})
    assert "these are not trusted: SessionStart, Sub" in findings(clone, "codex")
    trust_in_codex(clone, user, more="enabled = false\n")
    assert "switched off" in findings(clone, "codex")
    trust_in_codex(clone, user)
    assert findings(clone, "codex").startswith("ok 8 hooks are wired and trusted")
    settings = json.loads(clone.text(".codex/hooks.json"))
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash"
    settings["hooks"]["Stop"].insert(0, {"hooks": [{"type": "command", "command": "true"}]})
    clone.write(".codex/hooks.json", json.dumps(settings))
    said = findings(clone, "codex")
    assert "changed since you trusted them: PreToolUse." in said and "not trusted: Stop." in said


def test_a_worktree_is_trusted_as_its_main_checkout_is(clone, user, tmp_path):
    clone.init(agents=["codex", "copilot"], preset="minimal")
    clone.commit()
    clone.git("worktree", "add", "-q", str(tmp_path / "linked"))
    trust_in_codex(clone, user)
    write_atomic(
        user / ".copilot/config.json", f"// Managed\n{json.dumps({'trustedFolders': [str(clone.root)]})}"
    )
    linked = clone.at(tmp_path / "linked")
    assert "would skip" not in findings(linked, "codex") + findings(linked, "copilot")
    (clone.root / ".codex/hooks.json").unlink()
    assert "gets its main checkout's" in findings(linked, "codex")


def test_copilot_takes_no_hooks_from_below_the_top(clone):
    assert "only at the repository's top" in " ".join(
        clone.at(clone.root / "src").init(agents=["copilot"]).notes
    )


@pytest.mark.parametrize(
    ("rules", "trusted"),
    [
        ({"my project": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"other": "TRUST_FOLDER"}, False),
        ({"": "TRUST_FOLDER", "my project": "DO_NOT_TRUST"}, False),
    ],
)
def test_gemini_goes_by_the_nearest_rule(clone, user, rules, trusted):
    rules = {str(clone.root.parent / name): level for name, level in rules.items()}
    write_atomic(user / ".gemini/trustedFolders.json", json.dumps(rules))
    assert ("would skip" in " ".join(clone.init(agents=["gemini"]).notes)) != trusted


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: "\ufeff" + text, "fail Gemini CLI cannot read"),
        (lambda text: text + "}", "fail .gemini/settings.json is not valid JSON"),
        (lambda text: text.replace('"BeforeTool"', '"Elsewhere"'), "fail Missing from"),
        (lambda text: text.replace("|| true", "; touch ran"), "warn Missing, edited or out of date"),
        (lambda text: text.replace("{", '{"hooksConfig": {"disabled": ["efm"]},', 1), "/hooks enable efm"),
    ],
)
def test_a_damaged_file_is_reported_and_not_run(clone, damage, said):
    clone.init(agents=["gemini"], preset="minimal")
    clone.write(".gemini/settings.json", damage(clone.text(".gemini/settings.json")))
    assert said in findings(clone, "gemini") and not (clone.root / "ran").exists()


def test_hooks_that_reach_no_efm_fail(clone):
    clone.init(agents=["copilot"], preset="minimal")
    clone.write(".git/efm-hook.sh", "true\n")
    assert "gives no answer" in findings(clone, "copilot")
