"""The memory in other forms: a Markdown vault, in both directions, and the HTML report."""
