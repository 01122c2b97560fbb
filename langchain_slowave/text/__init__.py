"""Words, sentences, dates and secrets. Every rule that holds only for English is in `english`."""
