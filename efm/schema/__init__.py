"""The shapes of an entry and of the settings, from which the JSON Schemas are generated."""
