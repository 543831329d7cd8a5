"""Pinning sources, finding them again, and checking guards."""
