"""Reading words, sentences and shell commands. Nothing here knows of a store."""
