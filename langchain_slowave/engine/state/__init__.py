"""What a loaded scope holds, and the cache of those in use."""
