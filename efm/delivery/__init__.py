"""What the agent is told, and when: by a hook or by a rule file."""
