"""A recording as it applies today: with today's values, what each screen must show."""

from collections.abc import Iterator, Mapping
from datetime import date
from functools import cached_property

from phone_agent.actions import Action, Drag, Launch, Swipe, Type
from phone_agent.flows.format.flow import PLACEHOLDER, fill
from phone_agent.flows.replay import intent, page_match, state_checks, values
from phone_agent.flows.replay.image_match import look_alikes
from phone_agent.flows.replay.page_match import is_same_page, without_replies
from phone_agent.flows.replay.pruning import is_scroll, needs_no_screen, target_of
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import LEVEL, RecordedTarget
from phone_agent.language import tr
from phone_agent.perception import wording

CHOICE = "the task makes a choice, which is the model's each time"


def up_to_its_choice(recording: Recording) -> Recording:
    """The recording as far as the list from which its task chooses, if it chooses from one.

    No picture proves that the cheapest row is still the cheapest, since most of a list is unseen.
    """
    task = fill(recording.task, recording.values)
    moves = recording.moves if intent.weighs(recording.task) else []
    at = next((i for i, move in enumerate(moves) if _is_a_choice(target_of(move, task))), None)
    if at is None:
        return recording
    while at and is_scroll(moves[at - 1].action):  # the model must see the list from its top
        at -= 1
    rest = {"last": moves[at].scene, "last_is_read": True, "hand_over": CHOICE}
    return recording.model_copy(update={"moves": moves[:at], **rest})


class Route:
    """A recording with today's parameters and dates put in.

    `scenes[n]` is the screen before `moves[n]`, and the last scene is the screen at the end.
    """

    def __init__(self, recording: Recording, params: Mapping[str, str]) -> None:
        self.recording = recording
        days = {name: values.spell(day, date.today()) for name, day in recording.days.items()}
        read = {name for move in recording.moves for name in move.reads}
        given = {*read, *PLACEHOLDER.findall(recording.task)} & params.keys()
        self.values = recording.values | {name: params[name] for name in sorted(given)} | days
        self._weighs = intent.weighs(recording.task) and recording.hand_over != CHOICE
        self.task = " | ".join([fill(recording.task, self.values), *self.values.values()])
        """With the values that were read: all the words that may name something on a screen."""
        self._changed = {
            name: old
            for name, old in recording.values.items()
            if wording.normalise(old) != wording.normalise(self.values[name])
        }
        self.moves = [self._today(move) for move in recording.moves]
        self.asides = [self._today(move) for move in recording.asides]
        self.scenes = [move.scene for move in self.moves]
        self.scenes.append(recording.last.with_values(self._swaps))

    @cached_property
    def _swaps(self) -> dict[str, str]:
        """Today's text for each recorded one. The model may have typed only part of a value."""
        swaps = {old: self.values[name] for name, old in self._changed.items()}
        for move in self.recording.moves:
            text = move.action.text if isinstance(move.action, Type) else ""
            for name, old in self._changed.items():
                if wording.mentions(old, text) and not wording.mentions(self.recording.task, text):
                    swaps[text] = self.values[name]
        return swaps

    def _today(self, move: Move) -> Move:
        action = move.action
        if isinstance(action, Type):
            action = Type(text=self._swaps.get(action.text, fill(action.text, self.values)))
        elif isinstance(action, Launch):
            action = Launch(app=fill(action.app, self.values) or action.app)
        scene = move.scene.with_values(self._swaps)
        return move.model_copy(update={"action": action, "scene": scene})

    @cached_property
    def targets(self) -> list[RecordedTarget | None]:
        return [target_of(move, self.task) for move in self.moves]

    def unusable(self) -> str | None:
        """Why the recording cannot honour a changed parameter, and would do the old thing."""
        in_task = self._changed.keys() & set(PLACEHOLDER.findall(self.recording.task))
        for name in sorted(in_task):
            new, olds = self.values[name], list(self._changed.values())
            typed = [
                index
                for index, move in enumerate(self.moves)
                if move.action != self.recording.moves[index].action
                and wording.mentions(_text(move.action), new)
            ]
            looks_new = wording.plain(new) != wording.plain(self._changed[name])  # not 15 for 1.5
            sought = looks_new and any(self._seeks(index, new) for index in range(len(self.moves)))
            judged = typed and any(map(_is_a_choice, self.targets[typed[0] + 1 :]))
            if olds.count(self._changed[name]) > 1 or not (sought or (typed and not judged)):
                return tr(
                    "the recording does not show what to do for another {{{{{name}}}}}", name=name
                )
        return None

    def _seeks(self, index: int, value: str) -> bool:
        """Whether that move now looks for the value on the screen."""
        target, recorded = self.targets[index], self.recording.moves[index].scene.lines
        changed = [line for line in target.text if line not in recorded] if target else []
        return any(wording.mentions(line.text, value) for line in changed)

    def starts_anywhere(self, index: int) -> bool:
        """Whether this is a first move that works from any screen, as a launch does."""
        first = self.moves[0] if self.moves and index == 0 else None
        return bool(first and not first.reads and needs_no_screen(first.action))

    def stays_on_page(self, index: int) -> bool:
        """Whether this move stayed on its page."""
        before, after = self.recording.scenes[index : index + 2]
        return is_same_page(before, after) or is_same_page(after, before)

    def after_scrolls(self, index: int) -> int:
        """The touch that the scrolls from here only served to reach; else `index` itself."""
        end = index
        while end < len(self.moves) and is_scroll(self.moves[end].action):
            end += 1
        target = self.targets[end] if index < end < len(self.moves) else None
        reads = any(move.reads for move in self.moves[index + 1 : end + 1])
        if not target or not target.text or reads:
            return index
        before = target.find(self.scenes[index])
        return index if before and abs(before[1] - target.box.centre[1]) < 8 else end

    def differences(self, index: int, actual: Scene, *, scrolled: bool) -> Iterator[str]:
        """Why this is not the screen for that move, or, after the last move, for saying done.

        `scrolled` means that the page was recognised and then scrolled, so less of it is known.
        """
        expected, recorded = self.scenes[index], self.recording.scenes[index]
        is_last = index == len(self.moves)
        is_read = self.recording.last_is_read if is_last else bool(self.moves[index].reads)
        other_values = expected.lines != recorded.lines
        typed = [move.action.text for move in self.moves[:index] if isinstance(move.action, Type)]
        if typed:
            expected, actual = (without_replies(one, typed[-1]) for one in (expected, actual))
        loose = other_values or is_read or scrolled
        task = "" if scrolled else self.task
        if why := page_match.difference(expected, actual, task, other_values=loose):
            yield why
        if self._weighs and not (is_last and is_read):
            yield from state_checks.choice_differences(expected, actual)
        if is_read:
            return
        for earlier in reversed(range(index)):
            if is_scroll(self.moves[earlier].action):
                break
            if is_same_page(recorded, self.recording.scenes[earlier]):
                numbers_only = earlier < index - 1 or other_values
                yield from state_checks.missing_effects(
                    self.scenes[earlier], expected, actual, self.task, numbers_only=numbers_only
                )
                break
        if is_last and not self.recording.hand_over:
            yield from state_checks.ending_differences(
                expected, self.scenes[:-1], actual, self.task, other_values=other_values
            )

    def is_set_already(self, index: int, actual: Scene) -> bool:
        """Whether that move only turned a switch, which now stands as the move left it.

        The switch must be seen in that state, level with its row's name. A pale one that is off
        differs little from an empty row, so the lack of a difference would prove nothing.
        """
        target, after = self.targets[index], self.scenes[index + 1]
        if not target or intent.FLIPS.search(self.recording.task) or not self.stays_on_page(index):
            return False
        boxes = state_checks.switches(target, after)
        if len(boxes) != 1 or not state_checks.is_switch(boxes[0]) or not target.text:
            return False
        name, rise = target.text[0], boxes[0].centre[1] - target.text[0].y
        place = RecordedTarget(target.scene, name.box.centre, self.task).find(actual)
        if not place or abs(rise) > 2 * LEVEL:
            return False
        y = place[1] + rise * target.scene.scale_to(actual)
        then, now = (
            any(abs(box.centre[1] - y) < LEVEL for box in look_alikes(scene, boxes[0], actual))
            for scene in (target.scene, after)
        )
        return now and not then and not self.wrong_switch(index, actual, y, done=True)

    def wrong_switch(self, index: int, actual: Scene, y: float, *, done: bool) -> bool:
        """Whether a control in the row at `y` is not as it was before that touch, or after it."""
        target = self.targets[index]
        if not target or not self.stays_on_page(index):
            return False
        before, after = self.scenes[index : index + 2]
        wanted, other = (after, before) if done else (before, after)
        scale, middle = before.scale_to(actual), target.box.centre[1]
        return not all(
            state_checks.is_set_as(wanted, other, box, actual, y + (box.centre[1] - middle) * scale)
            for box in state_checks.switches(target, after)
        )


def _is_a_choice(target: RecordedTarget | None) -> bool:
    """Whether the model chose a row of a list by its own judgement."""
    if not target or any(line.is_named_in(target.task) for line in target.names or target.text):
        return False
    return any(target.scene.column(line) for line in target.text)


def _text(action: Action) -> str:
    return action.text if isinstance(action, Type) else getattr(action, "app", "")


def aimed(move: Move, target: RecordedTarget, actual: Scene) -> tuple[Action, float] | None:
    """The move's touch, brought to where its target is now, and the height of that place."""
    if not (place := target.find(actual)):
        return None
    action, (x, y) = move.action, actual.to_grid(place)
    if isinstance(action, Drag):
        end = RecordedTarget(move.scene, move.scene.from_grid(action.end), target.task).find(actual)
        return (Drag(start=(x, y), end=actual.to_grid(end)), place[1]) if end else None
    if isinstance(action, Swipe):
        end = action.end[0] + x - action.start[0], action.end[1] + y - action.start[1]
        return Swipe(start=(x, y), end=actual.to_grid(actual.from_grid(end))), place[1]
    return action.model_copy(update={"point": (x, y)}), place[1]
