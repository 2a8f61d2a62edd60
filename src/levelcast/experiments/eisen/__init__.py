"""Eisen's thesis, repeated on a study's own data."""
