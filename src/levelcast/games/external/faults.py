"""What an engine did wrong, before it is known which level and seed to name."""

_LONGEST_QUOTE = 200


class FaultError(Exception):
    """`problem` continues "the engine ...". `attempt` is a place in the request, where known."""

    def __init__(
        self,
        problem: str,
        remedy: str = "Mend the engine: docs/protocol.md says what it must answer",
        *,
        attempt: int | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem, self.remedy, self.attempt = problem, remedy, attempt


class RefusalError(FaultError):
    """The engine answered with an `error`."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"reported {quoted(reason)}", "Mend the engine or the level")
        self.reason = reason


def quoted(text: str | bytes) -> str:
    """An engine's words, short and with no character that a terminal would obey."""
    if isinstance(text, bytes):
        text = text[: 4 * _LONGEST_QUOTE].decode(errors="replace")
    text = text.strip()
    return repr(text[:_LONGEST_QUOTE] + "..." * (len(text) > _LONGEST_QUOTE))
