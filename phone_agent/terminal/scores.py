"""Shows an evaluation: its tasks, its progress and its scores."""

from contextlib import closing

from rich import progress
from rich.box import SIMPLE_HEAD
from rich.table import Column, Table
from rich.text import Text

from phone_agent.language import in_lang, joined, tr
from phone_agent.sandbox import SimPhone, start_task
from phone_agent.sandbox.scoring import Evaluation, Scores, Trial
from phone_agent.terminal.output import err, out, print_json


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
                verdict = tr("passed" if score.passed else "failed")
                place = f"[{len(scores.scores)}/{len(trials)}]"
                err.print(f"{place} {score.task} ({score.lang}) ", verdict, style="dim")


def show_scores(scores: Scores, as_json: bool) -> None:
    if as_json:
        return print_json(scores.model_dump(mode="json"))

    def figures(steps: int, seconds: float, cost: float | None) -> list[str]:
        price = tr("unknown") if cost is None else f"${cost:.4f}"
        return out.told(str(steps), tr("{seconds:.1f} s", seconds=seconds), price)

    names = out.told(tr("Task"), tr("Lang"), tr("Result"))
    numbers = (Column(it, justify="right") for it in out.told(tr("Steps"), tr("Time"), tr("Cost")))
    table = Table(*names, *numbers, box=SIMPLE_HEAD, show_edge=False)
    for score in scores.scores:
        word = tr("passed" if score.passed else "false claim" if score.false_claim else "failed")
        verdict, run = (
            Text(in_lang(word, out.lang), "green" if score.passed else "red"),
            score.outcome,
        )
        table.add_row(
            score.task, score.lang, verdict, *figures(run.steps, run.seconds, run.usage.cost)
        )
    total = scores.total
    table.add_row(
        in_lang(tr("Total"), out.lang),
        "",
        "",
        *figures(total["steps"], total["seconds"], total["cost"]),
        style="bold",
    )
    out.console.print(table)
    out.print()
    for score in scores.scores:
        if faults := joined(tr("; "), score.faults):
            which = tr(
                "{task} ({lang}), run {run}: ",
                task=score.task,
                lang=score.lang,
                run=score.outcome.run,
            )
            out.print(which, faults)
    passed = tr("{passed} of {tasks} passed ({success_rate:.0%})", **total)
    n = total["false_claims"]
    claims = tr("{n} false claim of success" if n == 1 else "{n} false claims of success", n=n)
    left = tr("; {n} not run", n=scores.not_run) if scores.not_run else ""
    line = tr(
        "{model}: {passed}, {claims}{left}.",
        model=scores.model,
        passed=passed,
        claims=claims,
        left=left,
    )
    return out.print(line, style="bold")
