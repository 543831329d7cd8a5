"""The tokens, definitions and sections of a file, from which stored pins are computed."""
