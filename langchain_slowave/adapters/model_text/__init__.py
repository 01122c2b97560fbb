"""What a model is told of the tools: their schemas, guidance and advice."""
