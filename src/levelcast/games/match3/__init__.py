"""Match-3: levels and their files here, the compiled rules in `engine`."""
