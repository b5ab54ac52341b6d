"""Follows a remembered route as far as it surely holds, and then lets the model decide."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from phone_agent.actions import Action, Finish, Type
from phone_agent.config.prompts import render
from phone_agent.core.errors import Failed
from phone_agent.core.protocols import Decision
from phone_agent.core.screen import Screen
from phone_agent.engine.session import Session
from phone_agent.flows.reading import read_values
from phone_agent.flows.replay.player import SOURCE, Lost, Player
from phone_agent.flows.replay.pruning import touched
from phone_agent.flows.replay.recording import Recording
from phone_agent.flows.replay.route import Route
from phone_agent.flows.replay.scene import Scene
from phone_agent.language import tr
from phone_agent.model.decider import ModelDecider
from phone_agent.perception.observation import Observation
from phone_agent.records import Notice
from phone_agent.routes import sentences
from phone_agent.routes.reading import read_route
from phone_agent.routes.store import RememberedRoute
from phone_agent.routes.sure_part import MODELS_PART, chosen_in, sure_part

PATIENCE = 5.0  # seconds to wait for a screen: less than a flow's, since a model is at hand


def follower_for(
    session: Session, route: RememberedRoute, folder: Path, task: str
) -> "Follower | None":
    """A decider for the task, if the route shows how to begin it."""
    log = read_route(session.settings, route, folder)
    chosen = list(chosen_in(log, route.task))
    changes = sentences.changes(route.task, task, route.typed, chosen, route.apps)
    if changes is None or sentences.may_describe(route.task, changes, chosen):
        return None
    part, today = sure_part(route, log, changes)
    return Follower(session, part, today) if not Route(part, today).unusable() else None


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

    @property
    def overshot(self) -> bool:
        """Whether the model acted on the very screen that it once finished on.

        It may have done the task a second time, which no route must learn.
        """
        actions = (one.action for one in self._decisions)
        acted = any(touched(action) or isinstance(action, Type) for action in actions)
        return acted and self.arrived and not self._part.hand_over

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
