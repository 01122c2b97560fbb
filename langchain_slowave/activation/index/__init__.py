"""A scope's text as arrays: what is worked out when it is written, and kept for ranking."""
