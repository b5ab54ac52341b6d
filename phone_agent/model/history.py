"""Bounded history: the last steps in full, a line each for older ones, one line for the oldest.

Lines are only ever appended, until a block of them is folded at once. So a request starts like
the one before it, and providers' prompt caches hit.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from phone_agent.actions import Ask, Note, PhoneAction, Summarize, Type, Wait
from phone_agent.config.prompts import render
from phone_agent.core.protocols import Step
from phone_agent.model.messages import clip
from phone_agent.perception.observation import Observation

LINE = 56  # characters for an older step


class HistoryBudget(NamedTuple):
    """How much of the history goes into a request."""

    recent: int
    """Steps told in full."""
    block: int
    """Lines folded at a time. One to two blocks stay unfolded."""
    notes: int
    """Characters for all the older notes together."""


HISTORY_BUDGETS = (
    HistoryBudget(recent=10**9, block=8, notes=0),  # all, as Open-AutoGLM sends it
    HistoryBudget(recent=4, block=8, notes=8000),
    HistoryBudget(recent=2, block=2, notes=2000),  # from here on, after a context-length error
    HistoryBudget(recent=0, block=1, notes=500),
)


def older_lines(
    steps: Sequence[Step], budget: HistoryBudget, lang: str, gist: Callable[[Step], str]
) -> list[str]:
    folded = max(0, len(steps) // budget.block - 1) * budget.block
    lines = [line(step, clip(gist(step), LINE), lang) for step in steps[folded:]]
    return [_fold(steps[:folded], lang), *lines] if folded else lines


def kept_lines(steps: Sequence[Step], budget: HistoryBudget, lang: str) -> list[str]:
    """Every answer of the person's, and the notes. Too many notes are cut short, then dropped."""
    notes = [step for step in steps if step.ok and isinstance(step.action, Note | Summarize)]
    notes = notes[len(notes) - min(len(notes), budget.notes // 100) :]
    room = budget.notes // 2 ** max(0, len(notes) - 1).bit_length()
    texts = {s.number: clip(f"{s.feedback} ({clip(s.thinking, 200)})", room) for s in notes}
    for step in steps:
        if isinstance(step.action, Ask):
            texts[step.number] = (
                f"{clip(step.action.question or step.thinking, 80)} {step.feedback}"
            )
    return [
        render("turn#line", lang, number=number, text=text, state="")
        for number, text in sorted(texts.items())
    ]


def line(step: Step, text: str, lang: str) -> str:
    return render("turn#line", lang, number=step.number, text=text, state=_state(step))


def outcome(step: Step, lang: str) -> str:
    """What the model should hear of a step. Nothing, when it simply worked."""
    return render("turn#outcome", lang, state=_state(step), feedback=step.feedback)


def news(seen: Observation, lang: str) -> list[str]:
    told = [outcome(seen.history[-1], lang)] if seen.history else []
    if seen.notes:
        told.append(render("turn#notes", lang, notes=seen.notes))
    since = seen.history[-1].number if seen.history else 0
    if words := " ".join(said.text for said in seen.corrections if said.step >= since):
        told.append(render("dialogue#just_said", lang, words=words))
    return [*told, *seen.warnings]


def _state(step: Step) -> str:
    if not step.ok:
        return "unsure" if step.ok is None else "failed"
    should_show = isinstance(step.action, PhoneAction) and not isinstance(step.action, Wait)
    return "no_change" if should_show and step.changed is False else ""


def _fold(steps: Sequence[Step], lang: str) -> str:
    done = [step.action for step in steps if step.ok]
    apps = dict.fromkeys(clip(step.app, 20) for step in steps if step.app)
    typed = dict.fromkeys(clip(action.text, 24) for action in done if isinstance(action, Type))
    return render(
        "turn#folded",
        lang,
        first=steps[0].number,
        last=steps[-1].number,
        apps=list(apps)[-4:],
        counts=Counter(type(action).__name__ for action in done).most_common(4),
        typed=list(typed)[-3:],
        failed=len(steps) - len(done),
    )
