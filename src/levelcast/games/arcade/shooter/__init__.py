"""A side-scrolling shooter, after Office Wing. Its waves come from outside."""
