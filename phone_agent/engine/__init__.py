"""One run: the loop, what carries out its actions, and the session that builds both."""
