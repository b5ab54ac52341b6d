"""`phone-agent eval`."""

from typing import Annotated, Literal

from typer import Argument, Exit, Option

from phone_agent.cli.options import MODELS, Flags, Json
from phone_agent.core.errors import BadInput
from phone_agent.language import tr


def evaluate(
    tasks: Annotated[list[str] | None, Argument(help="Which tasks to run (all).")] = None,
    *,
    list_tasks: Annotated[bool, Option("--list", help="Show the tasks, and run none.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Decides the tasks' parameters.")] = 0,
    lang: Annotated[str | None, Option(metavar="cn|en", help="One language (both).")] = None,
    jobs: Annotated[int, Option("--jobs", "-j", min=1, max=64, help="Tasks at a time.")] = 4,
    plan: Annotated[bool | None, Option("--plan", help="Put the planner above each.")] = None,
    stand_in: Annotated[
        Literal["solver", "done"] | None,
        Option(help="Score a script, not a model: one that solves, or one that only says done."),
    ] = None,
    flags: Annotated[Flags, MODELS, "history quiet"],
    max_steps: Annotated[int | None, Option(metavar="N", help="For each task (40).")] = None,
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="For each (3600).")] = None,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="For all (10).")] = None,
    json: Json = False,
) -> None:
    """Score a model on the built-in phone's tasks."""
    from phone_agent.sandbox.scoring import Evaluation, Scores, choose_trials
    from phone_agent.terminal.scores import list_trials, run_trials, show_scores

    settings = flags.settings(
        lang=lang, plan=plan, max_steps=max_steps, max_time=max_time, max_cost=max_cost
    )
    chosen = settings.lang if "lang" in settings.model_fields_set else None
    trials = choose_trials(tasks or [], chosen, seed)
    if list_tasks:
        return list_trials(trials, json)
    if stand_in and settings.plan:
        raise BadInput(tr("A stand-in cannot plan. Use --plan with a model."))
    scores = Scores(
        model=tr("scripted stand-in ({stand_in})", stand_in=stand_in)
        if stand_in
        else settings.model
    )
    try:
        run_trials(Evaluation(settings, jobs, stand_in), trials, scores)
    finally:  # what was paid for is shown, however it ends
        order = [(trial.task, trial.lang) for trial in trials]
        scores.scores.sort(key=lambda score: order.index((score.task, score.lang)))
        scores.not_run = len(trials) - len(scores.scores)
        if scores.scores:
            show_scores(scores, json)
    raise Exit(int(not all(score.passed for score in scores.scores)))
