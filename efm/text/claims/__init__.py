"""The verdict on two rules: the same, contradictory, or neither."""
