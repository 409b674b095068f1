"""A person's work on a session: queues, decisions and history, with no screen in it."""
