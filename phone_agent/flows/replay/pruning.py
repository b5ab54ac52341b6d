"""Takes out of a run what did not serve it: waits, dead taps, detours and pop-ups.

A step stays if there is doubt. One too many costs a moment; one too few loses what it did.
"""

import re
from collections.abc import Callable, Collection, Sequence

from phone_agent import actions
from phone_agent.actions import Action, Launch, Point, Press, Swipe, Tap, Touch, Type, Wait
from phone_agent.flows.replay import image_match, intent, page_match, state_checks
from phone_agent.flows.replay.page_match import is_same_page
from phone_agent.flows.replay.recording import MOST_TRIES, Move
from phone_agent.flows.replay.scene import Scene
from phone_agent.flows.replay.target import RecordedTarget
from phone_agent.perception.thumbnail import TITLE_BAR

_WAY_BACK = re.compile(r"(back|cancel|close|返回|取消|关闭)", re.IGNORECASE)
HOME = Press(key="home")


def is_scroll(action: Action) -> bool:
    """Whether it is a swipe that is not nearly level."""
    if not isinstance(action, Swipe):
        return False
    return 2 * abs(action.end[1] - action.start[1]) > abs(action.end[0] - action.start[0])


def touched(action: Action) -> Point | None:
    """Where an action means a thing on the screen. A scroll means none."""
    if isinstance(action, Tap | actions.DoubleTap | actions.LongPress):
        return action.point
    return action.start if isinstance(action, Touch) and not is_scroll(action) else None


def needs_no_screen(action: Action) -> bool:
    return isinstance(action, Launch) or action == HOME


def target_of(move: Move, task: str) -> RecordedTarget | None:
    point = touched(move.action)
    return RecordedTarget(move.scene, move.scene.from_grid(point), task) if point else None


def without_idle_moves(
    moves: Sequence[Move], last: Scene, task: str, package_of: Callable[[str], str | None]
) -> list[Move]:
    """Drop what changed nothing. It works backwards, so a slow page is not taken for a dead tap."""
    kept: list[Move] = []
    waited = 0.0
    for move in reversed(moves):
        following = kept[0] if kept else None
        after, action = following.scene if following else last, move.action
        if isinstance(action, Wait):
            if not (intent.WAITS.search(task) and is_same_page(move.scene, after)):
                waited += action.seconds
                continue
        elif isinstance(action, actions.Note | actions.Summarize):
            continue
        elif isinstance(action, Launch):
            if after.package == move.scene.package != package_of(action.app):
                continue
        elif following and _is_repeated(move, following, task):
            kept[0] = following.model_copy(update={"tries": min(following.tries + 1, MOST_TRIES)})
            continue
        elif isinstance(action, Touch | Press) and image_match.is_still(move.scene, after):
            gives_focus = isinstance(action, Tap) and following and following.action.kind == "type"
            if not gives_focus and (action != HOME or move is not moves[0]):
                continue
        kept.insert(0, move.model_copy(update={"waited": waited}))
        waited = 0
    return kept


def _is_repeated(move: Move, following: Move, task: str) -> bool:
    """Whether the touch was dead and made again, though a banner may have turned meanwhile."""
    target, again = target_of(move, task), touched(following.action)
    if not target or not again or move.action.kind != following.action.kind:
        return False
    before, after = move.scene, following.scene
    if target.box.distance(after.from_grid(again)) > image_match.REACH:
        return False
    return image_match.is_still(before, after) or (
        is_same_page(before, after)
        and image_match.is_still_below_banner(before, after, target.point[1])
        and not any(state_checks.missing_effects(before, after, before, task, numbers_only=False))
    )


def without_detours(moves: Sequence[Move], task: str, needed: Collection[Scene] = ()) -> list[Move]:
    """Drop each move that the next one undoes, unless a `needed` screen lies between."""
    kept: list[Move] = []
    for move in moves:
        while (start := _detour_before(move, kept, task)) is not None:
            if any(passed.scene in needed for passed in [*kept[start + 1 :], move]):
                break
            move = move.model_copy(update={"scene": kept[start].scene})
            del kept[start:]
        kept.append(move)
    return kept


def _detour_before(move: Move, kept: Sequence[Move], task: str) -> int | None:
    """Where the pointless moves at the end of `kept` start."""
    if not kept:
        return None
    previous = kept[-1].action
    if isinstance(move.action, Launch) and (isinstance(previous, Launch) or previous == HOME):
        return len(kept) - 1
    if isinstance(move.action, Type) and isinstance(previous, Type):
        return len(kept) - 1 if is_same_page(kept[-1].scene, move.scene) else None
    start = len(kept) - 2
    while start > 0 and is_scroll(kept[start].action) and not is_scroll(previous):
        start -= 1
    if start < 0 or not image_match.is_still(kept[start].scene, move.scene):
        return None
    out, back = kept[start], kept[-1]
    target = target_of(out, task)
    if target and any(line.is_named_in(task) for line in target.text):
        return None  # the task asked for it, so it may have done something that does not show
    undone = is_same_page(out.scene, back.scene) and out.action.kind == back.action.kind
    is_detour = isinstance(out.action, Touch | Launch) and (undone or _goes_back(back))
    return start if is_detour else None


def _goes_back(move: Move) -> bool:
    if isinstance(move.action, Press):
        return move.action.key in ("back", "home")
    target = target_of(move, "")
    if not target or not isinstance(move.action, Tap):
        return False
    in_the_corner = target.point[0] < page_match.BACK_ARROW and target.point[1] < TITLE_BAR
    return in_the_corner or bool(target.label and _WAY_BACK.fullmatch(target.label.text))


def split_off_popups(moves: Sequence[Move], last: Scene) -> tuple[list[Move], list[Move]]:
    """The moves of the task, and those that closed a dialog which came with a new page."""
    main: list[Move] = []
    popups = []
    for move, after in zip(moves, [*(move.scene for move in moves[1:]), last], strict=False):
        behind = len(page_match.missing_lines(after, move.scene)) < len(after.worded) / 2
        asked_for = main and is_same_page(main[-1].scene, after)
        closes = move.scene.dialog and not after.dialog and behind
        if closes and not asked_for and not (main and main[-1].scene.dialog):
            popups.append(move)
        else:
            main.append(move)
    return main, popups
