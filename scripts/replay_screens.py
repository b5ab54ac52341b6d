"""Tries replay's same-screen check and its target finding on a folder of real screenshots.

    python scripts/replay_screens.py FOLDER

Two pictures count as different screens unless the folder's pairs.jsonl says `"same": true`.
Each picture is also compared with altered copies of itself, on which each touch of taps.jsonl
must be found again. All are taken to be of one app, so the package never helps.
"""

import io
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from phone_agent.flows.replay.page_match import difference
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import RecordedTarget
from phone_agent.perception.view import ScreenView

NEAR = 24  # in a scene's pixels: half of Android's least touch target


def scene(image: Image.Image) -> Scene:
    return Scene.of(ScreenView(image), "")


def rows(path: Path) -> list[dict[str, Any]]:
    lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def banner_top(recorded: Scene) -> int:
    """The first height below the title bar that cuts no line in two."""
    boxes = [line.box for line in recorded.lines]
    free = (y for y in range(90, 300) if not any(box.top < y < box.bottom for box in boxes))
    return next(free, 90)


def altered(image: Image.Image, recorded: Scene) -> Iterator[tuple[str, Image.Image, float]]:
    """Copies of the same screen, each with how far its content moved down, in scene pixels."""
    width, height = image.size
    image.resize((width * 3 // 2, height * 3 // 2), Image.Resampling.BICUBIC).save(
        jpeg := io.BytesIO(), "JPEG", quality=80
    )
    yield "resized", Image.open(jpeg).convert("RGB"), 0
    if recorded.dialog:
        return  # a banner would be behind it
    top, tall, banner = banner_top(recorded) * width // recorded.width, width // 6, image.copy()
    banner.paste(image.crop((0, top, width, height - width // 5 - tall)), (0, top + tall))
    draw = ImageDraw.Draw(banner)
    draw.rectangle((0, top, width, top + tall), "#7b3fe4")
    font = ImageFont.load_default(width // 20)
    draw.text((width // 16, top + tall // 3), "Big spring sale this week", "white", font)
    yield "banner", banner, 60


def main(folder: Path) -> int:
    images = {path.name: Image.open(path).convert("RGB") for path in sorted(folder.glob("*.jpg"))}
    scenes = {name: scene(image) for name, image in images.items()}
    pairs = {frozenset([p["a"], p["b"]]) for p in rows(folder / "pairs.jsonl") if p["same"]}
    tally = Counter[str]()

    def count(what: str, good: bool, *details: object) -> None:
        tally[f"{what}: {'right' if good else 'wrong'}"] += 1
        if not good:
            print(what, *details, sep="\t")

    for one, other in permutations(scenes, 2):
        is_same, why = {one, other} in pairs, difference(scenes[one], scenes[other])
        count("same pair" if is_same else "different pair", is_same != bool(why), one, other, why)
    for name, image in images.items():
        recorded, taps = scenes[name], rows(folder / "taps.jsonl")
        top = banner_top(recorded)
        for change, copy, shift in altered(image, recorded):
            why = difference(recorded, actual := scene(copy))
            count(f"{change} copy", not why, name, why)
            for x, y in (recorded.from_grid(tap["point"]) for tap in taps if tap["file"] == name):
                moves = top < y < recorded.height - 72
                if shift and (abs(y - top) < 15 or 50 < recorded.height - y < 150):
                    continue  # cut in two, or pushed out of view
                target = RecordedTarget(recorded, (x, y))
                place = target.find(actual)
                count(f"{change} target found", bool(place), name, target)
                if place:
                    spots = (x, y), target.box.centre
                    near = min(math.dist(place, (a, b + shift * moves)) for a, b in spots) < NEAR
                    count(f"{change} target placed", near, name, target, place)
    print(*(f"{what}\t{number}" for what, number in sorted(tally.items())), sep="\n")
    return int(bool(tally["different pair: wrong"]))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
