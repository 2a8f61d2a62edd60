"""Components that adjust a game to its player during play. They know no game."""
