"""Finding what is worth remembering in documents, comments and git history."""
