"""Games that run in real time, for adaptive difficulty. They have no levels to forecast."""
