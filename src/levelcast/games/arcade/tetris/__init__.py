"""Tetris, tick by tick, with one set of rules for people and for programs."""
