"""The rules of match-3, compiled with Numba. `turn` is the place to start reading."""
