"""Fetching a published data set, so that anyone can rebuild the figures that rest on it."""

import hashlib
import urllib.request
from http.client import HTTPException

from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_DOCUMENT_BYTES
from levelcast.pipeline.job import Job
from levelcast.pipeline.params import Download

_TIMEOUT = 60  # seconds without an answer


def download(job: Job) -> None:
    """Writes the file into a folder, but only if it is the very one that the hash names."""
    wanted = job.param("data.download", Download)
    remedy = f"Put {wanted.file} in {job.setting('data.folder', str)} yourself, and run again"
    try:
        with urllib.request.urlopen(wanted.url, timeout=_TIMEOUT) as answer:
            content = answer.read(MOST_DOCUMENT_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        problem = f"cannot be downloaded ({error})"
        raise LevelcastError(problem, file=wanted.url, remedy=remedy) from None
    if (found := hashlib.sha256(content).hexdigest()) != wanted.sha256:
        problem = f"has the SHA-256 {found}, where data.download.sha256 is {wanted.sha256}"
        raise LevelcastError(problem, file=wanted.url, remedy=remedy)
    job.draft.mkdir()
    (job.draft / wanted.file).write_bytes(content)
