"""The wave director: learns, during play, which waves bring close calls and few deaths."""
