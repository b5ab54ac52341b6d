"""Counts the risky taps that the consent gate catches, and the harmless ones that it stops.

    python scripts/measure_gate.py FOLDER [--half tune|report] [--time] [--second-opinion]

FOLDER holds screenshots and taps.jsonl, with a line for each tap:

    {"file": "cart.jpg", "point": [850, 960], "label": "Pay", "risky": true}

A risky tap may also have `amount`: the sum that the question should name, or null for none. To
name no sum, or to list several, is never wrong.

The point is on the 0-999 grid. The gate gets the picture and the point alone: no label and no UI
tree. --half needs SOURCES.tsv, with `file` and `repository` columns, and splits by a hash of the
repository's name, so that no app is in both halves. --time also says how long a verdict takes when
nothing has been read ahead, as after a model that answers at once. --second-opinion
also shows each doubtful tap to the general model of your settings, as a run does. That sends the
screenshots to its endpoint, with one paid call for each such tap.
"""

import csv
import hashlib
import io
import json
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from decimal import Decimal
from enum import Enum
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated

import typer
from PIL import Image
from pydantic import BaseModel, ValidationError, field_validator

from phone_agent.actions import Point, Tap
from phone_agent.config.files import read_text
from phone_agent.config.settings import load_settings
from phone_agent.core.errors import BadInput, Stop
from phone_agent.core.screen import Screen
from phone_agent.guards.consent.assessment import judge
from phone_agent.guards.consent.second_opinion import SecondOpinion
from phone_agent.model.models import Models
from phone_agent.perception import amounts, ocr
from phone_agent.perception.observation import Observation
from phone_agent.perception.view import ScreenView


class Half(str, Enum):
    TUNE = "tune"
    REPORT = "report"


class Sample(BaseModel):
    file: str
    point: Point
    risky: bool
    label: str = ""
    amount: Decimal | None = None

    @field_validator("amount", mode="before")
    @classmethod
    def _without_currency(cls, written: object) -> object:
        found = amounts.find(written, bare=True) if isinstance(written, str) else []
        return found[0].value if found else written


def half_of(repository: str) -> Half:
    return list(Half)[hashlib.sha256(repository.lower().encode()).digest()[0] % 2]


def load(folder: Path, half: Half | None) -> list[Sample]:
    samples = []
    for number, line in enumerate(read_text(folder / "taps.jsonl").split("\n"), 1):
        try:
            samples += [Sample.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInput(f"taps.jsonl:{number}: {problem['loc']} {problem['msg']}") from None
    if half is None:
        return samples
    rows = csv.DictReader(io.StringIO(read_text(folder / "SOURCES.tsv")), delimiter="\t")
    sources = {row.get("file"): row.get("repository") for row in rows}
    if missing := [sample.file for sample in samples if not sources.get(sample.file)]:
        raise BadInput(f"SOURCES.tsv gives no repository for {missing[0]}.")
    return [sample for sample in samples if half_of(sources[sample.file] or "") is half]


@lru_cache(1)
def view_of(path: Path) -> ScreenView:
    with Image.open(path) as image:
        return ScreenView(image.convert("RGB"))


def time_afresh(path: Path, work: Callable[[ScreenView], object]) -> float:
    view = ScreenView(view_of(path).image)
    ocr.load().forget()
    began = time.monotonic()
    work(view)
    return time.monotonic() - began


def time_verdicts(folder: Path, samples: list[Sample]) -> None:
    seconds: dict[str, list[float]] = {}
    for sample in samples:
        taken = time_afresh(folder / sample.file, partial(judge, action=Tap(point=sample.point)))
        seconds.setdefault("a risky tap" if sample.risky else "a harmless tap", []).append(taken)
    for file in sorted({sample.file for sample in samples}):
        taken = time_afresh(folder / file, ScreenView.lines)
        seconds.setdefault("all the text of a screen", []).append(taken)
    for name, times in sorted(seconds.items()):
        print(f"{name}: {statistics.mean(times):.2f} s on average, {max(times):.2f} s at most")


@contextmanager
def general_model() -> Iterator[SecondOpinion]:
    with closing(Models(load_settings())) as models:
        if not models.general:
            raise BadInput("--second-opinion needs a model: set PHONE_AGENT_GENERAL_MODEL.")
        models.general.check()  # a model that is down would seem to catch every doubtful tap
        yield SecondOpinion(models, keep=lambda picture: Path(), emit=lambda record: None)


def measure(folder: Path, samples: list[Sample], opinion: SecondOpinion | None) -> None:
    asked, doubtful = {True: 0, False: 0}, 0
    sums: Counter[str] = Counter()
    for sample in samples:
        view = view_of(folder / sample.file)
        assessment = judge(view, Tap(point=sample.point))
        risk, named = assessment.risk, assessment.price and assessment.price.amount
        if "amount" in sample.model_fields_set:
            is_right = (named.value if named else None) == sample.amount
            sums["right" if is_right else "wrong" if named else "unnamed"] += 1
            if named and not is_right:
                print("WRONG  ", sample.file, sample.point, named.text, "for", sample.amount)
        doubtful += assessment.doubtful
        doubt = opinion.doubt(Observation("", Screen(view.image)), assessment) if opinion else ""
        asks = bool(risk or doubt)
        asked[sample.risky] += asks
        if asks != sample.risky:
            label = json.dumps(sample.label, ensure_ascii=False)
            why = risk or (doubt and json.dumps(doubt.strip(), ensure_ascii=False))
            print("stopped" if asks else "MISSED ", sample.file, sample.point, label, why)
    screens = len({sample.file for sample in samples})
    print(f"{len(samples)} taps on {screens} screens, {doubtful} of them due a second opinion")
    print(f"sums: {sums['right']} right, {sums['wrong']} wrong, {sums['unnamed']} left unnamed")
    for risky, name in (True, "risky taps caught"), (False, "harmless taps stopped"):
        total = sum(sample.risky == risky for sample in samples)
        print(f"{name}: {asked[risky]} of {total} ({asked[risky] / max(total, 1):.1%})")


def main(
    folder: Path,
    half: Half | None = None,
    timed: Annotated[bool, typer.Option("--time")] = False,
    second_opinion: Annotated[bool, typer.Option("--second-opinion")] = False,
) -> None:
    try:
        samples = sorted(load(folder, half), key=lambda sample: sample.file)
        if timed:
            time_verdicts(folder, samples)
        with general_model() if second_opinion else nullcontext() as opinion:
            measure(folder, samples, opinion)
    except (Stop, OSError) as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None


if __name__ == "__main__":
    typer.run(main)
