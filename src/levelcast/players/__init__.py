"""Kinds of player, by the methods of Anghileri's thesis."""
