"""Creating a store, and changing its settings."""
