"""Copy or fetch the table."""

from pathlib import Path

from tabdae.pipeline.download import download
from tabdae.pipeline.params import Params
from tabdae.pipeline.stage import run, say


def main(params: Params) -> None:
    table = download(params.download, Path("data/raw"))
    say(f"{params.download.url or params.download.path}: {table.stat().st_size:,} bytes")


if __name__ == "__main__":
    run(main)
