"""dqn.html: Deng's comparison on our engine, with his figures beside it."""
