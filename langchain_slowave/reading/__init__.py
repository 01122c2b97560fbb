"""At write time: sentences, the reader's tags, dates, and the trace that holds them."""
