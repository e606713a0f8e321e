"""Quality order: at each step, the document that adds most to those before it."""
