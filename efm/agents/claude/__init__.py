"""Claude Code: its hook payloads and replies, its transcripts, and its installer."""
