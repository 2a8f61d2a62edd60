"""Games that run in another process, and speak docs/own-game.md on stdin and stdout."""
