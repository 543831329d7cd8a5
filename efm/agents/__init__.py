"""What to do at each moment of a coding agent's work, and a folder for each client."""
