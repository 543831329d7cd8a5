"""The command line. Commands parse, call Memory and print."""
