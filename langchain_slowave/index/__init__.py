"""A loaded scope as arrays."""
