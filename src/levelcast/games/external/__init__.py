"""Games that run in another process, and speak docs/protocol.md on stdin and stdout."""
