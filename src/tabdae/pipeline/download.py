"""Bring the table into the pipeline, from a local file or a URL."""

import hashlib
import shutil
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from time import sleep
from urllib.parse import urlsplit

from tabdae.atomic import replacing
from tabdae.pipeline.params import Download

_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(source: Download, folder: Path) -> Path:
    """Make the table the only file in `folder`, under a name that keeps the source's suffix."""
    origin = PurePosixPath(urlsplit(source.url).path) if source.url else source.path
    target = folder / f"table{origin.suffix}"
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft:
        if source.url:
            _fetch(source.url, source, draft)
        else:
            shutil.copyfile(source.path, draft)
    for older in set(folder.glob("table*")) - {target}:
        older.unlink()
    return target


def _fetch(url: str, source: Download, target: Path) -> None:
    import requests  # a third of a second, which a local file need not pay

    for attempt in range(source.retries + 1):
        sleep(min(0.25 * (2**attempt - 1), 30))
        try:
            with requests.get(url, stream=True, timeout=source.timeout) as response:
                status = response.status_code
                if 400 <= status < 500 and status not in _PASSING_REFUSALS:
                    raise OSError(f"download.url {url} was refused: {status} {response.reason}")
                response.raise_for_status()
                with target.open("wb") as file:
                    file.writelines(response.iter_content(1 << 16))
        except requests.RequestException as error:
            problem = str(error)
            continue
        # A body that states no length shows that it was cut short only by its checksum.
        with target.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found == str(source.sha256).lower():
            return
        problem = f"its checksum must be download.sha256, {source.sha256}, got {found}"
    raise OSError(f"download.url {url} failed on each of {source.retries + 1} tries: {problem}")
