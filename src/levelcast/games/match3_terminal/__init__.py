"""How match-3 looks in a terminal, beyond the words that `Match3.draw` gives."""
