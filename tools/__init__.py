"""Tools for working on EFM itself."""
