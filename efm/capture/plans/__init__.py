"""Working memory: a plan for each long task, and the drafts that its notes give."""
