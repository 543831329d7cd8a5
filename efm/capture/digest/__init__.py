"""What a model is given to judge: conversations, fixes and documents, cut down and in pages."""
