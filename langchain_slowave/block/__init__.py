"""The text that the model reads on a turn: what may be shown, its value, and the budget."""
