"""Traces where typed text came from, so that nothing that holds for one day is typed on another."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from phone_agent.actions import Ask, Launch, Note, Summarize, Type
from phone_agent.config.prompts import render
from phone_agent.flows.format.flow import PLACEHOLDER, fill
from phone_agent.flows.replay import intent
from phone_agent.flows.replay.pruning import target_of
from phone_agent.flows.replay.recording import Day, Move
from phone_agent.flows.replay.scene import Scene
from phone_agent.perception import wording
from phone_agent.perception.thumbnail import Line

_FORMS = (
    *(sep.join(["{Y}", m, d]) for sep in "-/." for m, d in [("{mm}", "{dd}"), ("{m}", "{d}")]),
    *("{Y}年{m}月{d}日", "{Y}年{mm}月{dd}日", "{Y}{mm}{dd}", "{m}月{d}日", "{m}月{d}号"),
    *("{mm}/{dd}/{Y}", "{dd}/{mm}/{Y}", "{dd}.{mm}.{Y}", "{mm}-{dd}", "{mm}/{dd}"),
    *("{Month} {d}, {Y}", "{Mon} {d}, {Y}", "{d} {Month} {Y}", "{d} {Mon} {Y}"),
    *("{Month} {d}", "{Mon} {d}", "{d} {Month}", "{d} {Mon}", "{Weekday}", "星期{周}", "周{周}"),
)
_DATE = re.compile(
    r"(?i)\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|\d+月\d+|\b\d{1,2}/\d{1,2}\b"
    r"|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d"
)
NEAR = 50  # pixels from a value to a caption above it
_ANY_PLACEHOLDER = re.compile(r"(\{\{.*?\}\})")
_TOKEN = re.compile(r"[A-Za-z]*\d(?:[A-Za-z\d]|[-.,:@_](?=[A-Za-z\d]))*|[\w.-]+@[\w.-]+\w")


def spell(day: Day, today: date) -> str:
    """The date as it would be typed today."""
    then = today + timedelta(days=day.days_from_today)
    parts = {"Y": "%Y", "mm": "%m", "dd": "%d", "Month": "%B", "Mon": "%b", "Weekday": "%A"}
    known = {name: then.strftime(code) for name, code in parts.items()}
    known |= {"m": str(then.month), "d": str(then.day), "周": "一二三四五六日"[then.weekday()]}
    return re.sub(r"\{(\w+)\}", lambda match: known.get(match[1], match[0]), day.form)


def templated(text: str, name: str, value: str) -> str:
    """The text with `{{name}}` wherever the value stands, outside other placeholders."""
    if text == value:
        return f"{{{{{name}}}}}"
    pieces = _ANY_PLACEHOLDER.split(text)
    pieces[::2] = (wording.mention(value).sub(f"{{{{{name}}}}}", piece) for piece in pieces[::2])
    return "".join(pieces)


def _literal(text: str) -> str:
    return _ANY_PLACEHOLDER.sub("\n", text).strip()


@dataclass
class ValueTracer:
    """Goes through a run's moves, and puts a `{{name}}` for each value that may change."""

    task: str
    """With its own `{{names}}` unfilled."""
    values: dict[str, str]
    lang: str
    now: datetime
    days: dict[str, Day] = field(default_factory=dict)
    reads: dict[Scene, dict[str, str]] = field(default_factory=dict)
    hand_over: str = ""

    def trace(self, moves: Sequence[Move]) -> list[Move]:
        """The moves that can be repeated. Where they end early, `hand_over` says why."""
        traced: list[Move] = []
        for move in moves:
            action = move.action
            if isinstance(action, Type):
                action = Type(text=self._typed(action.text, [*traced, move]))
            elif isinstance(action, Launch):
                action = Launch(app=self._with_known_values(action.app))
            elif isinstance(action, Ask):
                self.hand_over = "a person's answer decides the rest"
            else:
                self._check_touch(move)
            if self.hand_over:
                break
            traced.append(move.model_copy(update={"action": action}))
        return traced

    @property
    def _asked(self) -> str:
        return fill(self.task, self.values)

    def _with_known_values(self, text: str) -> str:
        if not wording.mentions(_literal(self.task), text):
            for name in sorted(self.values, key=lambda name: -len(self.values[name])):
                text = templated(text, name, self.values[name])
        return text

    def _typed(self, text: str, so_far: Sequence[Move]) -> str:
        """The typed text, with a name for each parameter, date and value from a screen."""
        if any(self.values.get(match[1]) != match[0] for match in PLACEHOLDER.finditer(text)):
            self.hand_over = "it types text that a recording would take for a parameter"
        given = wording.plain(text) in wording.plain(self._asked)
        text = self._with_known_values(text)
        if given and (len(text) > 4 or not text.isdigit() or wording.mentions(self._asked, text)):
            return text
        text = self._with_dates(text)
        for index in range(len(so_far)):
            typed = [move.action.text for move in so_far[:index] if isinstance(move.action, Type)]
            own = " ".join([self._asked, *(fill(earlier, self.values) for earlier in typed)])
            scene = so_far[index].scene
            for value, line in _shown_in(_literal(text), scene):
                if not wording.mentions(own, value) and wording.mentions(_literal(text), value):
                    name = self._name("value", value)
                    self.reads.setdefault(scene, {})[name] = self._describe(value, line, scene)
                    text = templated(text, name, value)
        self._check_rest(_literal(text), so_far)
        return text

    def _with_dates(self, text: str) -> str:
        offsets = [away for word, away in intent.DAYS_AWAY.items() if word.search(self._asked)]
        days = [Day(form=form, days_from_today=away) for away in [0, *offsets] for form in _FORMS]
        spelled = [(spell(day, self.now.date()), day) for day in days]
        for value, day in sorted(spelled, key=lambda pair: -len(pair[0])):
            if wording.mentions(_literal(text), value) and not wording.mentions(self._asked, value):
                name = self._name("date", value)
                self.days[name] = day
                text = templated(text, name, value)
        return text

    def _check_rest(self, rest: str, so_far: Sequence[Move]) -> None:
        """What is left is the model's own wording, unless it shows signs of being worked out."""
        numbers = [word for word in _TOKEN.findall(rest) if not wording.mentions(self._asked, word)]
        minutes = [f"{self.now - timedelta(minutes=ago):%H:%M}".lstrip("0") for ago in range(10)]
        dated = _DATE.search(rest) and intent.DATES.search(self._asked)
        if numbers and (dated or any(minute in rest for minute in minutes)):
            self.hand_over = "it types a date or a time"
        elif any(len(number) > 2 and ":" not in number for number in numbers):
            self.hand_over = "it types a number that the model worked out"
        elif rest and any(isinstance(move.action, Note | Summarize) for move in so_far):
            self.hand_over = "it types what the model noted on the way"

    def _check_touch(self, move: Move) -> None:
        """A day picked from a calendar, or a code picked from a keypad, is not for another day."""
        target = target_of(move, self._asked)
        label = target.label if target else None
        if not label or wording.mentions(self._asked, label.text):
            return
        numbers = [int(line.name) for line in move.scene.lines if line.name.isdecimal()]
        is_a_day = label.name.isdecimal() and move.scene.is_calendar
        if (is_a_day or _DATE.search(label.text)) and intent.DATES.search(self._asked):
            self.hand_over = "it picks a date"
        is_a_key = len(label.name) == 1 and label.name.isdecimal() and len(set(numbers)) > 7
        if is_a_key and label.name not in _literal(self.task):
            self.hand_over = "it enters a number on a keypad"

    def _name(self, stem: str, value: str) -> str:
        name = fresh_name(stem, self.values)
        self.values[name] = value
        return name

    def _describe(self, value: str, line: Line, scene: Scene) -> str:
        """What to ask the model for, to read this value on another day."""
        blanked = wording.mention(value).sub("___", line.text)
        others = [other for other in scene.worded if other != line]
        if wording.words(blanked) or not others:
            return render("replay#blank", self.lang, line=PLACEHOLDER.sub("", blanked))
        start = line.box.left, line.y
        named = [o for o in others if o.is_named_in(self._asked) and o.box.distance(start) < NEAR]
        label = min(named or others, key=lambda o: o.box.distance(start) + 4 * abs(o.y - line.y))
        label_text, form = (PLACEHOLDER.sub("", text) for text in (label.text, blanked))
        return render("replay#beside", self.lang, label=label_text, form=form)


def fresh_name(stem: str, taken: Mapping[str, object]) -> str:
    names = (f"{stem}{number if number > 1 else ''}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def _shown_in(text: str, scene: Scene) -> Iterator[tuple[str, Line]]:
    """The pieces of the text that the screen shows: all of it, a line, a phrase or a number."""
    tokens = [token for token in _TOKEN.findall(text) if len(token) > 1]
    for line in scene.lines:
        phrases = [line.text, *(word for word in line.text.split() if not word.isascii())]
        for piece in [text, *(one for one in phrases if len(one.encode()) >= 6), *tokens]:
            if len(piece) > 1 and wording.mentions(line.text, piece):
                yield piece, line


def answer_scene(task: str, message: str, scenes: Sequence[Scene]) -> Scene | None:
    """The screen that the answer came from, if the task asked for one."""

    def is_quoted(scene: Scene) -> bool:
        pieces = (piece for piece, _ in _shown_in(message, scene))
        return any(wording.mentions(message, p) and not wording.mentions(task, p) for p in pieces)

    quoted = filter(is_quoted, reversed(scenes))
    if intent.ASKS.search(task):
        return next(quoted, scenes[-1])
    may_ask = intent.LOOKS_UP.search(task) or not intent.ACTS.search(task)
    return next(quoted, None) if may_ask and not intent.CHANGES.search(task) else None
