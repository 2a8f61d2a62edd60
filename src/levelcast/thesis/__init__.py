"""Eisen's thesis, repeated: its study of architectures, and its tables."""
