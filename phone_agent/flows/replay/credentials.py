"""Keeps a PIN or a password that was written into the task out of the flow that is saved."""

import re
import unicodedata
from collections.abc import Sequence
from math import dist

from phone_agent.actions import Tap, Type
from phone_agent.flows.replay.page_match import is_same_page
from phone_agent.flows.replay.recording import Move
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.values import fresh_name
from phone_agent.memory.private import credentials
from phone_agent.perception import keypad, wording

KEY_REACH = 65  # pixels from a key's digit to the key's edge
SHORTEST_CARD = 15  # digits
_NAMES_AN_ORDER = re.compile(
    r"(?i)(order|tracking|parcel|单|快递)\W*(number|no|id|编?号)?[\W是为]*$"
)


class Credentials:
    """The credentials in a task, each with the name of the secret that stands in for it."""

    def __init__(self, task: str) -> None:
        self.names: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        for written in sorted(credentials(task), key=task.index):
            digits = re.sub("[ -]", "", unicodedata.normalize("NFKC", written))
            if not digits.isdecimal():
                stem, value = "PASSWORD", written
            elif len(digits) < SHORTEST_CARD:
                stem, value = "PIN", digits
            elif _NAMES_AN_ORDER.search(task.partition(written)[0]):
                continue
            else:
                stem, value = "CARD", digits
            name = fresh_name(stem, self.names)
            self.names[name] = value
            self._spellings |= {written: name, value: name}

    def text(self, text: str) -> str:
        for spelling, name in self._spellings.items():
            text = wording.mention(spelling).sub(f"{{{{secret:{name}}}}}", text)
        return text

    def scene(self, scene: Scene) -> Scene:
        for value in self.names.values():
            scene = scene.without(value)
        return scene

    def moves(self, moves: Sequence[Move]) -> list[Move]:
        """The moves with each credential typed as its secret, also where it was tapped in."""
        kept: list[Move] = []
        for run in _keypad_runs(moves):
            digits = "".join(map(_key_of, run))  # with any slip that was rubbed out again
            pins = (value for value in self.names.values() if value.isdigit())
            if pin := next((one for one in pins if re.search(".*".join(one), digits)), None):
                confirms = run[len(digits.rstrip("-")) :]
                run = [run[0].model_copy(update={"action": Type(text=pin)}), *confirms]
            kept += run
        return [self._move(move) for move in kept]

    def _move(self, move: Move) -> Move:
        action = move.action
        action = Type(text=self.text(action.text)) if isinstance(action, Type) else action
        return move.model_copy(update={"action": action, "scene": self.scene(move.scene)})


def _keypad_runs(moves: Sequence[Move]) -> list[list[Move]]:
    """The moves in groups: the taps on one page from a keypad's first digit on, or one move."""
    runs: list[list[Move]] = []
    for move in moves:
        first = runs[-1][0] if runs and move.action.kind == "tap" else None
        if first and _key_of(first) != "-" and is_same_page(first.scene, move.scene):
            runs[-1].append(move)
        else:
            runs.append([move])
    return runs


def _key_of(move: Move) -> str:
    """The digit that the move taps on a keypad, or else a dash."""
    if not isinstance(move.action, Tap):
        return "-"
    scene, point = move.scene, move.scene.from_grid(move.action.point)
    places = keypad.keys((line.text, scene.to_grid(line.box.centre)) for line in scene.lines)
    distances = {digit: dist(scene.from_grid(place), point) for digit, place in places.items()}
    nearest = min(distances, key=distances.__getitem__, default="-")
    return nearest if distances.get(nearest, 0) < KEY_REACH else "-"
