"""Bookkeeping about sessions and retrievals. It is not memory, and it expires."""
