"""Plain definitions that every other layer shares."""
