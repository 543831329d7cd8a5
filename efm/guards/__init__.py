"""Rules that a pattern can enforce: the engine, trying a new guard out, and rulesets."""
