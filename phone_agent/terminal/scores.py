"""Shows an evaluation: its tasks, its progress and its scores."""

from contextlib import closing

from rich import progress
from rich.box import SIMPLE_HEAD
from rich.table import Column, Table
from rich.text import Text

from phone_agent.sandbox import SimPhone, start_task
from phone_agent.sandbox.scoring import Evaluation, Scores, Trial
from phone_agent.terminal.output import count, err, out, print_json


def list_trials(trials: list[Trial], as_json: bool) -> None:
    rows = [
        vars(each) | {"goal": start_task(each.task, SimPhone(lang=each.lang, seed=each.seed)).goal}
        for each in trials
    ]
    if as_json:
        print_json(rows)
    else:
        out.print("\n".join("{task:19} {lang}  {goal}".format(**row) for row in rows))


def run_trials(evaluation: Evaluation, trials: list[Trial], scores: Scores) -> None:

    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    hidden = evaluation.settings.quiet or not err.console.is_terminal
    bar = progress.Progress(*columns, console=err.console, transient=True, disable=hidden)
    with bar, closing(evaluation.run(trials)) as results:
        counter = bar.add_task("", total=len(trials))
        for score in results:
            scores.scores.append(score)
            bar.advance(counter)
            if not evaluation.settings.quiet:
                verdict = "passed" if score.passed else "failed"
                place = f"[{len(scores.scores)}/{len(trials)}]"
                err.print(f"{place} {score.task} ({score.lang}) {verdict}", style="dim")


def show_scores(scores: Scores, as_json: bool) -> None:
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
    out.console.print(table)
    out.print()
    for score in scores.scores:
        if faults := "; ".join(score.faults):
            out.print(f"{score.task} ({score.lang}), run {score.outcome.run}: {faults}")
    passed = f"{total['passed']} of {total['tasks']} passed ({total['success_rate']:.0%})"
    claims = count(total["false_claims"], "false claim")
    left = f"; {scores.not_run} not run" if scores.not_run else ""
    return out.print(f"{scores.model}: {passed}, {claims} of success{left}.", style="bold")
