"""From an agent's pass rate to the players': regressions, intervals and their errors."""
