"""`efm consent`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.cli.common import command, memory, print_json, say

if TYPE_CHECKING:
    from efm.core.record import Json


@command(
    example="efm consent openai\nefm consent ollama --address http://localhost:8080\n"
    "efm consent claude --conversations"
)
@click.argument("provider", required=False)
@click.option(
    "--address", metavar="URL", help="Where to send. Default: the provider's variable, or its usual one."
)
@click.option("--key-env", metavar="NAME", help="The variable that holds the key, if not the usual one.")
@click.option("--everywhere", is_flag=True, help="For all your projects, including those you clone later.")
@click.option("--conversations", is_flag=True, help="Let it judge ended conversations in the background.")
@click.option("--revoke", is_flag=True, help="Withdraw consent.")
def consent(
    provider: str | None,
    address: str | None,
    key_env: str | None,
    everywhere: bool,
    conversations: bool,
    revoke: bool,
    as_json: bool,
) -> None:
    """Allow a remote provider, or list what you have allowed.

    PROVIDER is anthropic, gemini, ollama or openai; or local, to allow the download of the model that the
    settings name; or, with --conversations, claude, the installed Claude Code. Consent is kept in your own
    folder, so no repository can give it for you.
    """
    if not provider and (address or key_env or everywhere or conversations or revoke):
        example = "claude --conversations" if conversations else "openai"
        raise click.UsageError(f"Name the provider, as in `efm consent {example}`.")
    if revoke and (address or key_env):
        raise click.UsageError("--revoke takes no address and no key variable.")
    opened = memory()
    result: Json | list[Json]
    if not provider:
        result = opened.consents()
        lines = [_describe(grant) for grant in result] or ["You have allowed no provider."]
    elif revoke:
        result = opened.revoke_consent(provider, everywhere=everywhere, conversations=conversations)
        lines = [f"Withdrawn: {_describe(grant)}" for grant in result] or ["There was nothing to withdraw."]
    else:
        result = opened.consent(
            provider, address=address, key_env=key_env, everywhere=everywhere, conversations=conversations
        )
        lines = [f"Allowed: {_describe(result)}", *result["notes"]]
    if as_json:
        print_json(result)
    else:
        say("\n".join(lines))


def _describe(grant: Json) -> str:
    if grant["model"]:
        return f"the download of {grant['model']}"
    key = f", with the key in {grant['key_env']}" if grant["key_env"] else ""
    where = "all your projects" if grant["project"] == "*" else grant["project"]
    address = f" at {grant['address']}" if grant["address"] else ""
    purpose = "to judge the conversations of" if grant.get("conversations") else "for"
    return f"{grant['provider']}{address}{key}, {purpose} {where}"
