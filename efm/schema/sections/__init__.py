"""The sections of config.json."""
