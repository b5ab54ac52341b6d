"""Cuts from a route the part that holds for today's task with no judgement of the model's."""

import re
from collections.abc import Iterator, Sequence

from phone_agent.actions import Type
from phone_agent.flows.format.flow import PLACEHOLDER
from phone_agent.flows.replay import intent, values
from phone_agent.flows.replay.pruning import needs_no_screen, target_of
from phone_agent.flows.replay.recorder import MoveLog
from phone_agent.flows.replay.recording import Move, Recording
from phone_agent.flows.replay.route import up_to_its_choice
from phone_agent.flows.replay.scene import Scene
from phone_agent.perception import wording
from phone_agent.routes.sentences import Changes
from phone_agent.routes.store import RememberedRoute

MODELS_PART = "the rest is the model's each time"


def chosen_in(log: MoveLog, task: str) -> Iterator[str]:
    """The texts of the task by which a touch found its place.

    An app's icon is no such choice, and nor is the text in the field beside a Send button.
    """
    typed = ""
    for move, after in zip(log.moves, log.scenes[1:], strict=True):
        target = target_of(move, task) if move.scene.package == after.package else None
        for line in target.text if target else ():
            is_in_the_field = line.text == typed and len(move.scene.named(line.name)) == 1
            if line.is_named_in(task) and not is_in_the_field:
                yield line.text
        typed = move.action.text if isinstance(move.action, Type) else ""


def sure_part(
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
