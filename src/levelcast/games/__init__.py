"""The Game interface and the games that ship with levelcast."""
