"""The disposable SQLite index over a session's files."""
