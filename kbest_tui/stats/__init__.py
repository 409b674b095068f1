"""Statistical tests and measures, as pure functions of numbers."""
