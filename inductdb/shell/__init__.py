"""The command line and the prompt: the only code that prints."""
