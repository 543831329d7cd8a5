"""A Markdown vault, as Obsidian reads one: writing the memory into it, and reading notes into drafts."""
