"""The model compiler: prompts, calls and validated replies. It writes only to its cache."""
