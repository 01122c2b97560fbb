"""Stores what was said in a thread."""
