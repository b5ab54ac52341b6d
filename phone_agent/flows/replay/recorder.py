"""Listens to a run, and makes recordings and a flow of it."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from phone_agent.actions import Action, Finish, Type
from phone_agent.config.prompts import render
from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.core.outcome import Answer
from phone_agent.core.screen import Screen
from phone_agent.engine.session import Session
from phone_agent.flows.format.flow import PLACEHOLDER, Flow, fill, recordings_folder, save_flow
from phone_agent.flows.replay import intent, pruning, recording, values
from phone_agent.flows.replay.credentials import Credentials
from phone_agent.flows.replay.recording import FORMAT, Move, Recording
from phone_agent.flows.replay.scene import Scene
from phone_agent.language import relayed, tr
from phone_agent.perception import wording
from phone_agent.perception.reader import ScreenReader
from phone_agent.records import Decided, Looked, Notice, Record, Result


@dataclass(eq=False)
class MoveLog:
    """A listener that keeps each action that was done, with the screen that it was done on."""

    reader: ScreenReader
    scrub: Callable[[str], str]
    lang: str
    package_of: Callable[[str], str | None]
    at: datetime | None = None
    """When the moves were made, if that is not now."""
    moves: list[Move] = field(default_factory=list)
    last: Scene = field(init=False, repr=False)
    message: str = ""
    _screen: Screen | None = None
    _seen: tuple[object, Scene] | None = None
    _decided: tuple[Action, Scene] | None = None

    @classmethod
    def of(cls, session: Session) -> "MoveLog":
        lang, package_of = session.settings.lang, session.phone.package_of
        return cls(session.reader, session.secrets.scrub, lang, package_of)

    def __call__(self, record: Record) -> None:
        if isinstance(record, Looked) and record.image:
            self._screen = Screen(record.image, record.package)
        elif isinstance(record, Decided) and self._screen:
            self._decided = record.decision.action, self.see(self._screen)
        elif isinstance(record, Result) and record.ok is not False and self._decided:
            self.add(*self._decided)

    @property
    def scenes(self) -> list[Scene]:
        return [*(move.scene for move in self.moves), self.last]

    def add(self, action: Action, scene: Scene) -> None:
        scene = copy(scene)  # moves are told apart by their scenes, so no two may share one
        if isinstance(action, Finish):
            self.last, self.message = scene, action.message
        else:
            self.moves.append(Move(action=action, scene=scene))

    def see(self, screen: Screen) -> Scene:
        """The screen as a scene. One that has not changed is not read again."""
        previous = self.moves[-1].action if self.moves else None
        key = screen.package, previous, screen.image
        if not self._seen or self._seen[0] != key:
            scene = Scene.of(self.reader.view(screen.image), screen.package, self.scrub)
            self._seen = key, scene.after_typing(previous)
        return self._seen[1]

    def cut(
        self,
        task: str,
        params: Mapping[str, str],
        *,
        leave_out: Collection[Scene] = (),
        needed: Collection[Scene] = (),
    ) -> Recording:
        """The run as a recording, without the moves made on the screens to `leave_out`."""
        asked = fill(task, params)
        named = {name: params[name] for name in PLACEHOLDER.findall(task) if name in params}
        origins = values.ValueTracer(task, named, self.lang, self.at or datetime.now())
        moves = [move for move in self.moves if move.scene not in leave_out]
        traced = origins.trace(moves)
        last = moves[len(traced)].scene if origins.hand_over else self.last

        kept = pruning.without_idle_moves(traced, last, asked, self.package_of)
        order = [*(move.scene for move in traced), last]
        reads: dict[Scene, dict[str, str]] = {}
        for scene, wanted in origins.reads.items():  # an idle move's screen stays for the next
            later = order[order.index(scene) :]
            heir = next(move.scene for move in kept if move.scene in later)
            reads[heir] = reads.get(heir, {}) | wanted
        kept = pruning.without_detours(kept, asked, [*reads, *needed])
        kept = [move.model_copy(update={"reads": reads.get(move.scene, {})}) for move in kept]
        kept, popups = pruning.split_off_popups(kept, last)
        if kept and pruning.needs_no_screen(kept[0].action) and not kept[0].reads:
            kept[0].scene = kept[0].scene.blank()  # whatever was open is nobody's business
        answers = values.answer_scene(asked, self.message, order) is last
        return Recording(
            version=FORMAT,
            task=task,
            values=origins.values,
            days=origins.days,
            moves=kept,
            last=last,
            last_is_read=answers and not intent.CHANGES.search(asked),
            hand_over=origins.hand_over,
            asides=popups,
        )


class Recorder:
    """Writes a flow of a run that succeeds. Making one checks that it can be written."""

    def __init__(self, path: Path) -> None:
        _check_writable(path)
        self._path = path

    def record(self, work: Callable[[Session], Answer], session: Session) -> Answer:
        """Do the work, and save it if it is done. It stays done though the saving fails."""
        with session.listening(log := MoveLog.of(session)):
            answer = work(session)
        if answer.status is Status.DONE:
            try:
                self.save(log, session.task, lambda text: session.emit(Notice(text=text)))
            except (Stop, OSError, ValueError) as error:
                session.emit(
                    Notice(text=tr("The task is done, but no flow was saved: {error}", error=error))
                )
        return answer

    def save(self, log: MoveLog, asked: str, tell: Callable[[str], None]) -> None:
        """Write the flow and its recordings. What was read from a screen becomes a `read:`."""
        asked, lang = _without_credentials(asked, log, tell), log.lang
        task, params = _parameters(asked, log.moves)
        scenes = log.scenes
        answer = values.answer_scene(asked, log.message, scenes)
        whole = log.cut(task, params, needed=[answer] if answer else [])
        reads = {index: move.reads for index, move in enumerate(whole.moves) if move.reads}
        if answer:
            later = scenes[scenes.index(answer) :]
            at = next((i for i, scene in enumerate(whole.scenes) if scene in later), None)
            at = None if whole.hand_over else at
            wanted = {"answer": render("replay#answer", lang, task=task)}
            reads[-1 if at is None else at] = reads.get(-1 if at is None else at, {}) | wanted

        steps: list[dict[str, object]] = []
        start = 0
        for end in sorted({*reads, len(whole.moves)} - {-1}):
            if end > start or end == len(whole.moves):
                part = _part(whole, start, end, reads, lang)
                folder = recording.place(recordings_folder(self._path), part.task)
                recording.save(part, folder)
                steps.append({"do": part.task})
            if end in reads:
                steps.append({"read": reads[end]})
            start = end
        if -1 in reads:
            steps.append({"read": reads[-1]})
        name = " ".join(task.split())
        save_flow(Flow.model_validate({"name": name, "params": params, "steps": steps}), self._path)


def _without_credentials(task: str, log: MoveLog, tell: Callable[[str], None]) -> str:
    """Put a secret in place of each PIN or password in the task, in the log too. Gives the task."""
    found = Credentials(task)
    if found.names:
        log.moves, log.last = found.moves(log.moves), found.scene(log.last)
    for name in found.names:
        kept_out = tr(
            "The code in the task is kept out of the flow, which says {{{{secret:{name}}}}} "
            "instead. Set PHONE_AGENT_SECRET_{name} before a replay. Write that placeholder in a "
            "task, and the model and the stored run will not see the code either.",
            name=name,
        )
        tell(kept_out)
    return found.text(task)


def _check_writable(path: Path) -> None:
    """Find out before the run is paid for, by making what `save` will make and removing it."""
    if os.path.lexists(path):
        raise BadInput(
            tr(
                "{path} exists, and --save replaces nothing. Delete it, or name a new file.",
                path=path,
            )
        )
    try:
        with ExitStack() as undo:
            folder = recordings_folder(path := path.resolve())
            for missing in reversed([one for one in (folder, *folder.parents) if not one.is_dir()]):
                missing.mkdir()
                undo.callback(missing.rmdir)
            TemporaryFile(dir=folder).close()
            path.touch(exist_ok=False)
            undo.callback(path.unlink)
    except OSError as error:
        raise BadInput(
            tr(
                "Cannot write {path} for --save: {why}.",
                path=error.filename,
                why=relayed(error.strerror),
            )
        ) from error


def _parameters(task: str, moves: Sequence[Move]) -> tuple[str, dict[str, str]]:
    """What the task named and the model typed becomes a parameter."""
    params = {match[1]: match[0] for match in PLACEHOLDER.finditer(task)}  # these stay as written
    typed = [move.action.text for move in moves if isinstance(move.action, Type)]
    for text in sorted(dict.fromkeys(typed), key=len, reverse=True):
        name = values.fresh_name("text", params)
        if "{{" not in text and len(wording.mention(text).findall(task)) == 1:
            changed = values.templated(task, name, text)
            if changed != task:
                task, params[name] = changed, text
    return task, params


def _part(
    whole: Recording, start: int, end: int, reads: Mapping[int, Mapping[str, str]], lang: str
) -> Recording:
    """The stretch of a recording between two `read:` steps."""
    is_last = end == len(whole.moves)
    read = [name for at, names in reads.items() if 0 <= at <= start and at < end for name in names]
    task = render(
        "replay#part",
        lang,
        task=whole.task,
        begun=start > 0,
        values=[f"{{{{{name}}}}}" for name in read if name in whole.values],
        until="" if is_last else "; ".join(reads[end].values()),
    )
    used = {*PLACEHOLDER.findall(task), *whole.days}
    changes = {
        "task": task,
        "values": {name: value for name, value in whole.values.items() if name in used},
        "moves": [move.model_copy(update={"reads": {}}) for move in whole.moves[start:end]],
        "last": whole.scenes[end],
        "last_is_read": whole.last_is_read if is_last else True,
        "hand_over": whole.hand_over if is_last else "",
    }
    return whole.model_copy(update=changes)
