"""The exceptions that users see."""

from pathlib import Path


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


class LevelcastError(Exception):
    """Input that cannot be used. The message gives the file, the place in it and the remedy."""

    def __init__(
        self, problem: str, *, file: Path | str | None = None, place: str = "", remedy: str = ""
    ) -> None:
        self.problem, self.file, self.place, self.remedy = problem, file, place, remedy
        where = ", ".join(str(part) for part in (file, place) if part)
        what = " ".join(_sentence(part) for part in (problem, remedy) if part)
        super().__init__(f"{where}: {what}" if where else what)

    def in_file(self, file: Path | str) -> "LevelcastError":
        """The same error, for code that learns the file's name only further up."""
        return type(self)(
            self.problem, file=self.file or file, place=self.place, remedy=self.remedy
        )


class OutOfScopeError(LevelcastError):
    """A sound file that asks for something which levelcast knows of and does not do."""
