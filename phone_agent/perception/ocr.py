"""Finds and reads the lines of text in a picture, with the two models in RapidOCR's wheel.

RapidOCR's own pipeline is made for photographs: it enlarges the picture, pads each line to 320
pixels and reads them all. Text on a screen is level and mostly seen before, so here finding and
reading are separate steps, and each remembers its results by the pixels that it was given.
"""

import hashlib
import os
import threading
import unicodedata
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from importlib.resources import files
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from phone_agent.actions import GRID
from phone_agent.core.errors import Unavailable
from phone_agent.core.screen import WHOLE, Box, Element
from phone_agent.language import tr

FINDING_AREA = 448 * 992  # pixels; at this size a phone's smallest print is still found
STRIDE = 32  # the finder takes sides that are a multiple of this
LINE_HEIGHT = 48  # what the reader was trained on
INK, SURE = 0.3, 0.5  # chances: that a pixel is of a line, and that a line or a reading is real
GROWTH = 1.6  # the finder marks the core of a line, shrunk by about this ratio
READERS = 2  # lines that may be read at once; each has half of the cores

_Value = TypeVar("_Value")
_loading = threading.Lock()


def read(image: Image) -> list[Element]:
    """Every line of text, in reading order."""
    return OcrPage(image).lines()


def can_read(text: str) -> bool:
    """Whether the reader knows the text's scripts: Latin, Chinese and Japanese, and no emoji."""
    known = load().alphabet
    return all(
        letter in known and not "\u0370" <= letter <= "\u1dff"  # it has a few for formulas
        for letter in unicodedata.normalize("NFKC", text)
        if unicodedata.category(letter) in ("Lu", "Ll", "Lo", "Nd", "So")
    ) and not any(letter >= "\U0001f000" for letter in text)


class OcrPage:
    """The text of one picture, found and read on demand.

    Given the page before it, it looks for lines only in the rows that differ, and only once
    somebody asks about those rows.
    """

    def __init__(self, image: Image, before: "OcrPage | None" = None) -> None:
        self.image = image
        self._base: _Survey | None = before._surveyed() if before else None
        self._survey: _Survey | None = None
        self._lines: dict[Box, list[Element]] = {}
        self._lock = threading.Lock()

    def lines(self, area: Box = WHOLE) -> list[Element]:
        """The lines that reach into the area, in reading order."""
        return [line for line in self.read_all(self.boxes(area)) if line.box.overlaps(area)]

    def boxes(self, area: Box = WHOLE) -> list[Box]:
        """Where there may be text, in reading order."""
        with self._lock:
            survey = self._survey or _begin(self.image, self._base)
            _, top, _, bottom = area.within(survey.small)
            if any(start <= bottom and top <= end for start, end in survey.unsearched):
                survey = _finish(survey)
            self._survey = survey
        return [box for box in survey.boxes if box.overlaps(area)]

    def _surveyed(self) -> "_Survey | None":
        return self._survey if self._survey and not self._survey.unsearched else self._base

    def read_all(self, boxes: list[Box]) -> list[Element]:
        """The text in these boxes. Somebody is waiting for it, so it takes every core."""
        if len(unread := [box for box in boxes if box not in self._lines]) > READERS:
            with ThreadPoolExecutor(READERS, "phone-agent-lines") as pool:
                list(pool.map(self.read, unread))
        return [line for box in boxes for line in self.read(box)]

    def read(self, box: Box) -> list[Element]:
        """The text in one line's box: none if it is no text, and a piece for each spaced label."""
        if box not in self._lines:
            crop, span = self.image.crop(box.within(self.image)), box.width
            self._lines[box] = [
                Element(text, box._replace(left=box.left + at * span, right=box.left + to * span))
                for text, at, to in (load().reader(crop) if min(crop.size) >= 4 else [])
            ]
        return self._lines[box]


class _Survey(NamedTuple):
    """Where the lines of a picture are, as far as it has been searched."""

    small: Image
    boxes: list[Box]
    unsearched: list[tuple[int, int]]
    """Bands of the small picture's rows."""


def _begin(image: Image, base: _Survey | None) -> _Survey:
    """Take over the boxes in the rows that are as they were."""
    scale = (FINDING_AREA / (image.width * image.height)) ** 0.5
    width, height = (max(1, round(side * scale / STRIDE)) * STRIDE for side in image.size)
    small = image.resize((width, height), Resampling.BILINEAR).convert("RGB")
    if not base or base.small.size != small.size:
        return _Survey(small, [], [(0, height)])
    changed = (np.asarray(small) != np.asarray(base.small)).any(axis=(1, 2))
    rows = {box: slice(*box.within(small)[1::2]) for box in base.boxes}
    kept = [box for box, span in rows.items() if not changed[span].any()]
    for box in rows.keys() - kept:
        changed[rows[box]] = True
    with_margin = np.convolve(changed, np.ones(STRIDE + 1), "full")[STRIDE // 2 : -STRIDE // 2]
    strides = with_margin.reshape(-1, STRIDE).any(axis=1)
    if strides.mean() > 0.6:  # a new screen, which the finder may remember whole
        return _Survey(small, [], [(0, height)])
    edges = (np.flatnonzero(np.diff(strides, prepend=False, append=False)) * STRIDE).tolist()
    return _Survey(small, kept, list(zip(edges[::2], edges[1::2], strict=True)))


def _finish(survey: _Survey) -> _Survey:
    small, boxes = survey.small, list(survey.boxes)
    x, y = GRID / small.width, GRID / small.height
    for top, bottom in survey.unsearched:
        for left, upper, right, lower in load().finder(small.crop((0, top, small.width, bottom))):
            placed = Box(left * x, (top + upper) * y, right * x, (top + lower) * y)
            if any(kept.holds(placed.centre) for kept in survey.boxes):
                continue
            if (top and upper < 1) or small.height > bottom < top + lower + 1:
                return _finish(_Survey(small, [], [(0, small.height)]))  # the band cuts a line
            boxes.append(placed)
    return _Survey(small, _in_reading_order(boxes), [])


def load() -> "_Models":
    """The models, loaded once for the process."""
    require_opencv()
    with _loading, _explained():
        return _load()


def require_opencv() -> None:
    """The quick part of `load`, and the one that fails on a server with no libGL."""
    with _explained():
        import_module("phone_agent.perception.opencv")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a broken native library may raise anything
        raise Unavailable(
            tr(
                "The text reader (OCR) cannot load: {why}\n"
                "Repair it with: pip uninstall -y opencv-python && pip install --force-reinstall "
                '"rapidocr==3.10.*" onnxruntime opencv-python-headless',
                why=str(error).strip(),
            )
        ) from error


class _Remembered(Generic[_Value]):
    """A function of a picture that keeps its latest results."""

    def __init__(self, work: Callable[[Image], _Value], size: int, at_once: int) -> None:
        self._work, self._size = work, size
        self._results = OrderedDict[tuple[int, bytes], _Value]()
        self._turns, self._lock = threading.Semaphore(at_once), threading.Lock()

    def __call__(self, image: Image) -> _Value:
        key = image.width, hashlib.sha256(image.tobytes()).digest()
        with self._turns:
            if (result := self._results.get(key)) is None:
                result = self._work(image)
            with self._lock:
                self._results[key] = result
                self._results.move_to_end(key)
                if len(self._results) > self._size:
                    self._results.popitem(last=False)
        return result


class _Models:
    """The model that finds lines and the one that reads them."""

    def __init__(self) -> None:
        _share_working_memory()
        self._det, self._rec = _session("det"), _session("rec")
        letters = self._rec.get_modelmeta().custom_metadata_map["character"].splitlines()
        self._letters = ["", *letters, " "]
        self.alphabet = frozenset(letters)
        self.forget()

    def forget(self) -> None:
        """Start with no result remembered."""
        self.finder = _Remembered(self._find, 256, at_once=1)  # each takes 70 MB
        self.reader = _Remembered(self._read, 4096, at_once=READERS)

    def _find(self, image: Image) -> list[list[float]]:
        """The left, top, right and bottom of each line, in pixels."""
        from phone_agent.perception.opencv import cv2

        chance = _run(self._det, image)[0]
        ink = cv2.dilate((chance > INK).astype(np.uint8), np.ones((2, 2), np.uint8))
        boxes = []
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(ink)[2][1:].tolist():
            if min(width, height) >= 3 and chance[y : y + height, x : x + width].max() > SURE:
                pad = GROWTH * width * height / (2 * (width + height))
                sides = x - pad, y - pad, x + width + pad, y + height + pad
                boxes.append(np.clip(sides, 0, image.size * 2).tolist())
        return boxes

    def _read(self, image: Image) -> list[tuple[str, float, float]]:
        """Pieces of text, each with its start and end as a share of the width."""
        width = max(LINE_HEIGHT // 2, round(image.width * LINE_HEIGHT / image.height))
        chances = _run(self._rec, image.resize((width, LINE_HEIGHT), Resampling.BICUBIC))
        best = chances.argmax(axis=1)
        columns = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
        if not columns.size or chances[columns, best[columns]].mean() < SURE:
            return []
        em = LINE_HEIGHT * len(best) / width
        printed = columns[best[columns] != len(self._letters) - 1]
        gaps = np.flatnonzero(np.diff(printed) > 1.5 * em)
        starts = [0, *(printed[gaps + 1] - em / 2)]
        ends = [*(printed[gaps] + em / 2 + 1), len(best)]
        pieces = []
        for start, end in zip(starts, ends, strict=True):
            inside = columns[(columns >= start) & (columns < end)]
            if text := "".join(self._letters[index] for index in best[inside]).strip():
                pieces.append((text, float(start / len(best)), float(end / len(best))))
        return pieces


_load = cache(_Models)


def _share_working_memory() -> None:
    """A model keeps the most that it has ever needed. So the reader works in the finder's."""
    import onnxruntime as ort

    arena = ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    place = ort.OrtMemoryInfo("Cpu", arena, 0, ort.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # the program that we are part of has made one
        ort.create_and_register_allocator(place, ort.OrtArenaCfg({}))


def _session(task: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would set 60 MB more aside and save no time
    options.intra_op_num_threads = min(4, max(1, (os.cpu_count() or 1) // 2))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.use_env_allocators", "1")
    model = str(files("rapidocr") / "models" / f"PP-OCRv6_{task}_small.onnx")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _run(session: Any, image: Image) -> NDArray[np.float32]:
    blue_first = np.asarray(image.convert("RGB")).transpose(2, 0, 1)[::-1]
    scaled = blue_first[None].astype(np.float32, order="C")
    scaled /= 127.5
    scaled -= 1
    return np.asarray(session.run(None, {"x": scaled})[0][0])


def _in_reading_order(boxes: list[Box]) -> list[Box]:
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: box.centre[1]):
        if rows and box.centre[1] - rows[-1][0].centre[1] < box.height / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row)]
