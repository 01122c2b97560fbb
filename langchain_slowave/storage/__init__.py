"""Chroma, locking and the record format."""
