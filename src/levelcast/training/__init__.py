"""Training a network on players' moves: everything that uses Lightning."""
