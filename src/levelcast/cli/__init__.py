"""The `levelcast` command."""
