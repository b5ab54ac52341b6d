"""Follows a remembered route as far as it surely holds, and then lets the model decide."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from phone_agent.actions import Action, Finish, Type
from phone_agent.config.prompts import render
from phone_agent.core.errors import Failed
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Screen
from phone_agent.engine.session import Session
from phone_agent.flows.format.flow import PLACEHOLDER
from phone_agent.flows.reading import read_values
from phone_agent.flows.replay import intent, values
from phone_agent.flows.replay.player import SOURCE, Lost, Player
from phone_agent.flows.replay.pruning import needs_no_screen, target_of
from phone_agent.flows.replay.recorder import MoveLog
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.route import Route, up_to_its_choice
from phone_agent.flows.replay.scene import Scene
from phone_agent.language import tr
from phone_agent.model.decider import ModelDecider
from phone_agent.perception import wording
from phone_agent.perception.observation import Observation
from phone_agent.records import Notice
from phone_agent.routes import sentences
from phone_agent.routes.reading import read_route
from phone_agent.routes.sentences import Changes
from phone_agent.routes.store import RememberedRoute

PATIENCE = 5.0  # seconds to wait for a screen: less than a flow's, since a model is at hand
MODELS_PART = "the rest is the model's each time"


def follower_for(
    session: Session, route: RememberedRoute, folder: Path, task: str
) -> "Follower | None":
    """A decider for the task, if the route shows how to begin it."""
    log = read_route(session.settings, route, folder)
    changes = sentences.changes(route.task, task, route.typed)
    if changes is None:
        changes = sentences.changes(route.task, task, route.typed, _chosen(log, route.task))
    if changes is None:
        return None
    part, today = _sure_part(route, log, changes)
    return Follower(session, part, today) if not Route(part, today).unusable() else None


def _chosen(log: MoveLog, task: str) -> list[str]:
    """The texts of the task by which a touch found its place. An app's icon is no such choice."""
    pairs = zip(log.moves, log.scenes[1:], strict=True)
    in_an_app = (move for move, after in pairs if move.scene.package == after.package)
    targets = filter(None, (target_of(move, task) for move in in_an_app))
    return [line.text for target in targets for line in target.text if line.is_named_in(task)]


def _sure_part(
    route: RememberedRoute, log: MoveLog, changes: Changes
) -> tuple[Recording, dict[str, str]]:
    """The part of the route that needs no judgement, and today's values for it."""
    task = route.task
    then = {match[1]: match[0] for match in PLACEHOLDER.finditer(task)}  # these stay as written
    today = dict(then)
    for old, new in changes.items():
        name = values.fresh_name("text", then)
        task, then[name], today[name] = values.templated(task, name, old), old, new
    answer = values.answer_scene(route.task, log.message, log.scenes)
    whole = up_to_its_choice(log.cut(task, then, needed=[answer] if answer else []))
    ends = list(_ends(whole, route.task, log.scenes[log.scenes.index(answer) :] if answer else []))
    if not route.steps[-1].action:
        ends.append(len(whole.moves))
    if not ends:
        return whole, today
    rest = {"last": whole.scenes[min(ends)], "last_is_read": True, "hand_over": MODELS_PART}
    return whole.model_copy(update={"moves": whole.moves[: min(ends)], **rest}), today


def _ends(whole: Recording, task: str, from_the_answer: Sequence[Scene]) -> Iterator[int]:
    """The moves before which the model must take over, to see what it saw the first time."""
    moves = dict(enumerate(whole.moves))
    composed = [at for at, move in moves.items() if _types_own_words(move, task)]
    reads = [at for at, move in moves.items() if move.reads]
    answers = bool(intent.ASKS.search(task) or (from_the_answer and not reads))
    judges = composed or whole.hand_over or answers or intent.weighs(task)
    if judges or (intent.LOOKS_UP.search(task) and not reads):
        yield from composed + reads
        # What one app showed may decide what is done in the next.
        yield from (at for at, move in moves.items() if at and needs_no_screen(move.action))
    if answers:
        yield from (at for at, move in moves.items() if move.scene in from_the_answer)
    if whole.hand_over:
        yield len(moves)


def _types_own_words(move: Move, task: str) -> bool:
    """Whether it types what the task does not say, such as a reply that the model composed."""
    if not isinstance(move.action, Type):
        return False
    pieces = PLACEHOLDER.split(wording.normalise(move.action.text))[::2]
    if len(pieces) > 1:
        pieces = re.findall(r"[^\W_]+", intent.FILLERS.sub(" ", " ".join(pieces)))
    return any(piece not in wording.normalise(task) for piece in pieces)


class Follower:
    """A `Decider` that plays a route, and from where that ends or is unsure, asks the model."""

    def __init__(self, session: Session, part: Recording, today: dict[str, str]) -> None:
        self._session, self._part = session, part
        self._player: Player | None = Player(part, today, self._see, self._read, PATIENCE)
        self._model = ModelDecider(session.models)
        self._decisions: list[Decision] = []
        """The model's."""
        self._values: list[str] = []
        self._typed: Action | None = None
        self._ends_otherwise = False
        self.arrived = False
        """Whether the route got as far as it was meant to."""

    def decide(self, seen: Observation) -> Decision | None:
        if self._player and not seen.corrections:
            self._typed = seen.history[-1].action if seen.history else None
            try:
                move = self._player.decide(seen)
            except Lost as lost:
                self.arrived = str(lost) == MODELS_PART
                self._ends_otherwise = lost.at_the_end and not self.arrived
                if not self.arrived:
                    self._session.emit(Notice(text=tr("The model takes over. {why}", why=lost)))
            else:
                self.arrived = bool(move and isinstance(move.action, Finish))
                # Before the first move nothing is under way, so no other screen will come.
                if not self.arrived and (move or seen.history):
                    return move
        self._player = None
        if any(step.source == SOURCE for step in seen.history):
            note = render("replay#followed", self._session.settings.lang, values=self._values)
            seen = replace(seen, notes=[*seen.notes, note])
        self._decisions.append(self._model.decide(seen))
        return self._decisions[-1]

    @property
    def needs_mending(self) -> bool:
        """Whether the model had to act where the route should have, or it ends otherwise now."""
        was_meant = self.arrived and self._part.hand_over
        return self._ends_otherwise or (len(self._decisions) > 1 and not was_meant)

    def is_checked_twice(self) -> bool:
        """Whether the finish stands on the route's own last screen and on the closed question.

        A third opinion would then make a repeat cost three calls.
        """
        shows_it_done = self.arrived and not self._part.last_is_read
        return shows_it_done and [one.basis for one in self._decisions] == ["question"]

    def _see(self, screen: Screen) -> Scene:
        view = self._session.reader.view(screen.image)
        return Scene.of(view, screen.package, self._session.secrets.scrub).after_typing(self._typed)

    def _read(self, wanted: Mapping[str, str], screen: Screen) -> dict[str, str]:
        """A model that cannot read values may still do the task, so that is no failure."""
        try:
            found = read_values(self._session, wanted, screen)
        except Failed:
            return {}
        self._values += [f"{wanted[name]}: {value}" for name, value in found.items()]
        return found
