"""What `efm doctor` answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warn", "fail"]
Findings = Iterator[tuple[Status, str]]


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str


@dataclass(frozen=True)
class Diagnosis:
    """`ok` unless one of the `checks` failed. Each has a `name`, a `status` and a `message`."""

    ok: bool
    checks: list[Check]
