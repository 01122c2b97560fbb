"""Turns a ranking of a caller's scopes into a working set, a briefing or the lines of a block."""
