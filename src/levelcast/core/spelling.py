"""Words, numbers and dates as people type them, and what they stand for."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime

_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_IN_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}([,. '\u2019])[0-9]{3}(\1[0-9]{3})*")


def folded(word: object) -> str:
    """The word as our keys are spelt: `Colour Bomb` is `colour_bomb`."""
    return re.sub(r"[\s-]+", "_", _plain(word).casefold())


def among(word: object, known: Iterable[str]) -> str | None:
    """The known word that this is another spelling of."""
    wanted = folded(word)
    return next((each for each in known if folded(each) == wanted), None)


def whole_numbers(text: object) -> list[int]:
    """What text such as `10,000` or `12,0` can mean, where a whole number belongs."""
    text = _plain(text)
    if _IN_THOUSANDS.fullmatch(text):
        return [int(re.sub(r"[^0-9-]", "", text))]
    found = re.fullmatch(r"(-?[0-9]+)(,0{1,2})?", text)
    return [int(found[1])] if found else []


def numbers(text: object) -> list[float]:
    """What text such as `0,25` or `25%` can mean. `1,500` has two readings."""
    text = _plain(text)
    readings = [float(number) for number in whole_numbers(text)]
    if found := re.fullmatch(r"(-?[0-9]+(?:[.,][0-9]+)?) ?(%?)", text):
        readings.append(float(found[1].replace(",", ".") + ("e-2" if found[2] else "")))
    return sorted(set(readings))


def dates(text: object) -> list[date]:
    """What text such as `31.01.2025` or `Jan 31, 2025` can mean. `01/02/2025` has two readings."""
    text = re.sub(r"^([0-9]{4})([0-9]{2})([0-9]{2})$", r"\1 \2 \3", _plain(text))
    text = re.sub(r"[\s,./-]+", " ", text)
    readings = set()
    for pattern in _DATE_FORMATS:
        with contextlib.suppress(ValueError):
            readings.add(datetime.strptime(text, pattern).date())
    return sorted(readings)


def _plain(text: object) -> str:
    return unicodedata.normalize("NFKC", str(text)).strip()
