"""`phone-agent eval`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from phone_agent.cli import options

if TYPE_CHECKING:
    from phone_agent.sandbox.scoring import Exam, Scores, Trial


def evaluate(
    tasks: Annotated[list[str] | None, Argument(help="Which tasks to run (all).")] = None,
    list_tasks: Annotated[bool, Option("--list", help="Show the tasks, and run none.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Decides the tasks' parameters.")] = 0,
    lang: Annotated[str | None, Option(metavar="cn|en", help="One language (both).")] = None,
    jobs: Annotated[int, Option("--jobs", "-j", min=1, max=64, help="Tasks at a time.")] = 4,
    plan: Annotated[bool | None, Option("--plan", help="Put the planner above each.")] = None,
    stand_in: Annotated[
        Literal["solver", "done"] | None,
        Option(help="Score a script, not a model: one that solves, or one that only says done."),
    ] = None,
    provider: options.Provider = None,
    base_url: options.BaseUrl = None,
    model: options.Model = None,
    api_key: options.ApiKey = None,
    dialect: options.Dialect = None,
    general_model: options.GeneralModel = None,
    system_prompt: options.SystemPrompt = None,
    history: options.History = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="For each task (40).")] = None,
    max_time: Annotated[float | None, Option(metavar="SECONDS", help="For each (3600).")] = None,
    max_cost: Annotated[float | None, Option(metavar="DOLLARS", help="For all (10).")] = None,
    quiet: options.Quiet = None,
    json: options.Json = False,
) -> None:
    """Score a model on the built-in phone's tasks."""
    flags = options.settings_among(locals())

    from phone_agent.config.settings import load_settings
    from phone_agent.core.errors import BadInput
    from phone_agent.sandbox.scoring import Exam, Scores, choose_trials

    settings = load_settings(**flags)
    chosen = settings.lang if "lang" in settings.model_fields_set else None
    trials = choose_trials(tasks or [], chosen, seed)
    if list_tasks:
        return _list(trials, json)
    if stand_in and settings.plan:
        raise BadInput("A stand-in cannot plan. Use --plan with a model.")
    scores = Scores(model=f"scripted stand-in ({stand_in})" if stand_in else settings.model)
    try:
        _sit(Exam(settings, jobs, stand_in), trials, scores)
    finally:  # what was paid for is shown, however it ends
        order = [(trial.task, trial.lang) for trial in trials]
        scores.scores.sort(key=lambda score: order.index((score.task, score.lang)))
        scores.not_run = len(trials) - len(scores.scores)
        if scores.scores:
            _show(scores, json)
    raise Exit(int(not all(score.passed for score in scores.scores)))


def _list(trials: "list[Trial]", as_json: bool) -> None:
    from phone_agent.sandbox import SimPhone, start_task
    from phone_agent.terminal.output import out, print_json

    rows = [
        vars(each) | {"goal": start_task(each.task, SimPhone(lang=each.lang, seed=each.seed)).goal}
        for each in trials
    ]
    if as_json:
        print_json(rows)
    else:
        out.out("\n".join("{task:19} {lang}  {goal}".format(**row) for row in rows))


def _sit(exam: "Exam", trials: "list[Trial]", scores: "Scores") -> None:
    from contextlib import closing

    from rich import progress

    from phone_agent.terminal.output import err

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    hidden = exam.settings.quiet or not err.is_terminal
    bar = progress.Progress(*columns, console=err, transient=True, disable=hidden)
    with bar, closing(exam.run(trials)) as results:
        counter = bar.add_task("", total=len(trials))
        for score in results:
            scores.scores.append(score)
            bar.advance(counter)
            if not exam.settings.quiet:
                verdict = "passed" if score.passed else "failed"
                place = f"[{len(scores.scores)}/{len(trials)}]"
                err.print(f"{place} {score.task} ({score.lang}) {verdict}", style="dim")


def _show(scores: "Scores", as_json: bool) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.table import Column, Table
    from rich.text import Text

    from phone_agent.terminal.output import count, out, print_json, safe

    if as_json:
        return print_json(scores.model_dump(mode="json"))

    def figures(steps: int, seconds: float, cost: float | None) -> list[str]:
        return [str(steps), f"{seconds:.1f} s", "unknown" if cost is None else f"${cost:.4f}"]

    numbers = (Column(name, justify="right") for name in ("Steps", "Time", "Cost"))
    table = Table("Task", "Lang", "Result", *numbers, box=SIMPLE_HEAD, show_edge=False)
    for score in scores.scores:
        word = "passed" if score.passed else "false claim" if score.false_claim else "failed"
        verdict, run = Text(word, "green" if score.passed else "red"), score.outcome
        table.add_row(
            score.task, score.lang, verdict, *figures(run.steps, run.seconds, run.usage.cost)
        )
    total = scores.total
    table.add_row(
        "Total", "", "", *figures(total["steps"], total["seconds"], total["cost"]), style="bold"
    )
    out.print(table)
    out.print()
    for score in scores.scores:
        if faults := "; ".join(score.faults):
            out.print(safe(f"{score.task} ({score.lang}), run {score.outcome.run}: {faults}"))
    passed = f"{total['passed']} of {total['tasks']} passed ({total['success_rate']:.0%})"
    claims = count(total["false_claims"], "false claim")
    left = f"; {scores.not_run} not run" if scores.not_run else ""
    return out.print(safe(f"{scores.model}: {passed}, {claims} of success{left}."), style="bold")
