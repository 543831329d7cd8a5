"""Where drafts come from: conversations, documents, history and plans."""
