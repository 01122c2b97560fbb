"""The two ways to reach Chroma: a folder that processes share, and a client."""
