"""What the unattended judge answers: the fields that `digest.instruction.LESSONS` describes.

Limits are left to intake, so that one entry which breaks them does not cost the others.
"""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field


class Lesson(BaseModel):
    type: Literal["decision", "lesson", "constraint", "risk", "fact"]
    classification: Literal["hard", "soft"]
    severity: Literal["S1", "S2", "S3"] | None = None
    title: str
    content: list[str]
    rule: str
    source: list[str]
    quote: str
    paths: list[str] = Field(default_factory=list)


class Lessons(BaseModel):
    entries: list[Lesson]
