"""Compare our OCR with RapidOCR's defaults: `python -m benchmarks.ocr [FOLDER]`.

The folder holds images and a queries.jsonl whose rows name a `file` and the `strings` on it.
"""

import argparse
import json
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from lifeloom.services.ocr.process import read_lines
from lifeloom.services.pictures.images import decode

SAMPLES = Path(__file__).parents[2] / "shared" / "samples" / "screenshots"
TARGET_SPEED = 2
TARGET_FOUND = 0.98


@dataclass
class Engine:
    name: str
    read: Callable[[Image.Image], list[str]]
    wall: float = 0
    cpu: float = 0
    pages: list[list[str]] = field(default_factory=list)

    def measure(self, image: Image.Image) -> None:
        time.sleep(0.1)  # Lets the other engine's threads stop spinning.
        wall, cpu = time.perf_counter(), time.process_time()
        self.pages.append(self.read(image))
        self.wall += time.perf_counter() - wall
        self.cpu += time.process_time() - cpu

    def share_found(self, wanted: list[list[str]], fold: Callable[[str], str]) -> float:
        hits = [
            fold(string) in fold("".join(page))
            for strings, page in zip(wanted, self.pages, strict=True)
            for string in strings
        ]
        return sum(hits) / len(hits)


def without_spaces(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, without_spaces(text)))


def default_reader() -> Callable[[Image.Image], list[str]]:
    from rapidocr import RapidOCR

    engine = RapidOCR(params={"Global.log_level": "error"})
    return lambda image: list(getattr(engine(image), "txts", None) or ())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLES)
    folder = parser.parse_args().folder
    if not (folder / "queries.jsonl").exists():
        parser.error(f"{folder} has no queries.jsonl")
    rows = [json.loads(row) for row in (folder / "queries.jsonl").read_bytes().splitlines()]

    ours = Engine("Lifeloom", lambda image: [line.text for line in read_lines(image)])
    defaults = Engine("RapidOCR defaults", default_reader())
    for index, row in enumerate(rows):
        image = decode((folder / row["file"]).read_bytes())
        for engine in (defaults, ours) if index % 2 else (ours, defaults):
            if index == 0:
                engine.read(image)  # Loads the models.
            engine.measure(image)

    strings = [row["strings"] for row in rows]
    # Single characters are mostly icons taken for text.
    lines = [[line for line in page if len(letters(line)) > 1] for page in defaults.pages]
    print(f"{len(rows)} images, {sum(map(len, strings))} labelled strings")
    for engine in (defaults, ours):
        print(
            f"{engine.name:18} {engine.wall / len(rows):.2f} s wall, "
            f"{engine.cpu / len(rows):.2f} s CPU an image, "
            f"{engine.share_found(strings, without_spaces):.1%} of the strings"
        )
    speed = defaults.wall / ours.wall
    print(f"Speed: {speed:.2f}x by wall time, {defaults.cpu / ours.cpu:.2f}x by CPU time")
    print(
        f"Of the {sum(map(len, lines))} lines the defaults read, misreadings included, "
        f"{ours.share_found(lines, letters):.1%} are found letter for letter"
    )
    if speed < TARGET_SPEED or ours.share_found(strings, without_spaces) < TARGET_FOUND:
        raise SystemExit(f"Below the target of {TARGET_SPEED}x with {TARGET_FOUND:.0%} found.")


if __name__ == "__main__":
    main()
