"""What the unattended judge answers: the fields that `digest.instruction.LESSONS` describes.

Limits are left to intake, so that one entry which breaks them does not cost the others.
"""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field


class Pattern(BaseModel):
    forbid: str
    unless: str | None = None
    bad: list[str]
    good: list[str]
    action: Literal["warn", "deny"]
    on: Literal["edit", "command"] | None = None


class Lesson(BaseModel):
    type: Literal["decision", "lesson", "constraint", "risk", "fact"]
    classification: Literal["hard", "soft"]
    severity: Literal["S1", "S2", "S3"] | None = None
    title: str
    content: list[str]
    rule: str
    source: list[str]
    quote: str
    situations: list[str] = Field(default_factory=list)
    paths: list[str] = Field(default_factory=list)
    triggers: list[str] = Field(default_factory=list)
    guard: Pattern | None = None


class Lessons(BaseModel):
    entries: list[Lesson]
