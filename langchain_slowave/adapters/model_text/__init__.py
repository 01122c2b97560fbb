"""The text that a model reads: the memory block, the tools' schemas and their advice."""
