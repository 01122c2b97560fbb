"""Forgetting.

A user's words are erased only by the caller's order, by a recorded link, or as an exact copy.
Where in doubt, the assistant's text may go, and a user's may not.
"""
