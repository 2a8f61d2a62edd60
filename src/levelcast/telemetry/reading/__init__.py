"""Users' files as tables, a module for each format, and their cells as values."""
