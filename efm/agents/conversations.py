"""The `efm.drafts.transcript.Transcripts` of every client. Standard library only, for SessionStart."""

from efm.agents.claude.transcripts import belongs, of_project, of_session, read, remember

__all__ = ["belongs", "of_project", "of_session", "read", "remember"]
