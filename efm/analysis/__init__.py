"""`efm evolve`, `consolidate` and `reason`: what entries say about each other. It only advises."""
