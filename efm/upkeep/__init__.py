"""Rule files, evolution, consolidation and reasoning."""
