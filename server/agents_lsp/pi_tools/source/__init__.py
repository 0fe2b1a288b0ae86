"""Static analysis of Pi extensions: the tools that they register and their effects on the prompt."""
