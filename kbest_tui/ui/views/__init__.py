"""Plain classes that arrange a set into tiles of rows, so that this can be done ahead on a thread."""
