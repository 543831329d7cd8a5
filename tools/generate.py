"""Writes the JSON Schemas and the reference pages from the code. A test fails when they drift."""

import inspect
import json
import re
from pathlib import Path

import click
from pydantic import BaseModel

from efm import Memory
from efm.cli.main import efm
from efm.schema.config import INERT_KEYS, Config
from efm.schema.entry import Guard, NewEntry
from efm.schema.published import schemas

ROOT = Path(__file__).parent.parent


def generated():
    """The text that each file should have, by its path."""
    texts = {f"schemas/{name}": json.dumps(schema, indent=2) + "\n" for name, schema in schemas().items()}
    parts = {
        "SCHEMA.md": {"fields": _fields(NewEntry), "guard": _fields(Guard)},
        "docs/commands.md": {"commands": _commands()},
        "docs/configuration.md": {
            "keys": _settings(),
            "inert": ", ".join(f"`{key}`" for key in sorted(INERT_KEYS)),
        },
        "docs/python.md": {"methods": _methods()},
    }
    for path, blocks in parts.items():
        text = (ROOT / path).read_text(encoding="utf-8")
        for name, block in blocks.items():
            before, start, rest = text.partition(f"<!-- generated: {name} -->\n")
            text = f"{before}{start}{block}\n{rest[rest.index('<!-- end -->') :]}"
        texts[path] = text
    # The copies that `efm init` puts in every store, this repository's included.
    texts[".memory/SCHEMA.md"] = texts["SCHEMA.md"]
    texts[".memory/config.schema.json"] = texts["schemas/config.schema.json"]
    return texts


def commands(group=efm, path="efm"):
    """Every command and subcommand, with its full name."""
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")


def methods():
    return [
        (name, method) for name, method in inspect.getmembers(Memory, callable) if not name.startswith("_")
    ]


def signature(method):
    """Without annotations, which are for the type checker."""
    parameters = inspect.signature(method).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name != "self"]))


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(c.split()).replace("|", "\\|") for c in line) + " |" for line in lines
    )


def _fields(model):
    rows = []
    for name, field in model.model_fields.items():
        values = (
            ", ".join(re.findall(r"'(\w+)'", str(field.annotation)))
            if "Literal" in str(field.annotation)
            else ""
        )
        default = "required" if field.is_required() else f"`{json.dumps(field.default)}`"
        rows.append(
            [
                f"`{field.alias or name}`",
                default,
                field.description + (f" One of {values}." if values else ""),
            ]
        )
    return _table(["Field", "Default", "Meaning"], rows)


def _keys(section, prefix=""):
    for name, field in type(section).model_fields.items():
        key, value = prefix + (field.alias or name), getattr(section, name)
        if isinstance(value, BaseModel):
            yield from _keys(value, key + ".")
        else:
            yield key, value, field.description or ""


def _settings():
    sections = {}
    for key, value, meaning in _keys(Config()):
        section, _, name = key.partition(".")
        row = [f"`{name or key}`", f"`{json.dumps(value, ensure_ascii=False)}`", meaning]
        sections.setdefault(f"`{section}`" if name else "Top level", []).append(row)
    return "\n\n".join(
        f"### {name}\n\n{_table(['Key', 'Default', 'Meaning'], rows)}" for name, rows in sections.items()
    )


def _commands():
    pages = []
    for name, command in commands():
        text = command.get_help(click.Context(command, info_name=name, terminal_width=100))
        pages.append(f"{'#' * len(name.split())} {name}\n\n```text\n{text}\n```")
    return "\n\n".join(pages)


def _methods():
    rows = [[f"`{name}{signature(method)}`", inspect.getdoc(method)] for name, method in methods()]
    return _table(["Method", "What it does"], rows)


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
