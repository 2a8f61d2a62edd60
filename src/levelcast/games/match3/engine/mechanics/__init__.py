"""One module per mechanic. None calls another: `hits` and `turn` call them in order."""
