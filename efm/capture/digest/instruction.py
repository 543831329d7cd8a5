"""The one text that tells any model what a lasting lesson is, and how to write it as an entry."""

from importlib.resources import files

LESSONS = files(__package__).joinpath("instruction.md").read_text(encoding="utf-8")
# Its last section, for where the whole does not fit.
TEACHING = LESSONS.partition("## Say when it matters")[2].strip()
