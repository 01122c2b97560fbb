"""Results as tables and pictures, for the terminal, a notebook or a page."""
