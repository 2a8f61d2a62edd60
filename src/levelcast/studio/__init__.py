"""The designers' page, and the server behind it."""
