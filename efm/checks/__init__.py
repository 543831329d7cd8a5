"""`efm verify` and `efm check`: whether entries still hold, and whether a change keeps to them."""
