"""One memory on disk: reading it through a fresh index, and saving to it."""
