"""Having a model judge conversations in the background."""
