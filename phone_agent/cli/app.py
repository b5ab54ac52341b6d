"""The commands, and the one place where an error becomes a message and an exit code."""

import io
import os
import re
import sys
from difflib import get_close_matches
from itertools import pairwise
from typing import Annotated, cast

from typer import Exit, Option, Typer, echo
from typer.core import TyperGroup
from typer.main import get_command

from phone_agent.cli import demo, evaluate, flows, memory, run, runs, schedule, setup
from phone_agent.cli.heap import keep_heap_small
from phone_agent.cli.in_chinese import run_in_chinese
from phone_agent.cli.inspect import inspect
from phone_agent.cli.mcp import mcp
from phone_agent.cli.options import with_flags
from phone_agent.cli.serve import serve
from phone_agent.cli.signals import interrupt_on_termination
from phone_agent.cli.start_up import collect_no_garbage_at_first, put_off_openai_types
from phone_agent.config.lang import chosen_lang
from phone_agent.core.errors import BadInput, Status, Stop
from phone_agent.language import relayed, tr
from phone_agent.terminal.outcome import show_outcome
from phone_agent.terminal.output import err, speak

_HELP_FLAGS = ["-h", "--help"]
app = Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": _HELP_FLAGS, "max_content_width": 100},
    epilog="`phone-agent TASK` is short for `phone-agent run TASK`, which takes all of "
    "Open-AutoGLM's flags: see `phone-agent run --help`.",
)
for command in (
    *(run.run, demo.demo),
    *(setup.doctor, setup.devices, setup.connect, setup.pair, setup.apps),
    *(runs.runs, runs.resume, runs.report, runs.save),
    *(flows.replay, flows.test, flows.check, inspect, memory.dream, mcp, serve),
):
    app.command()(with_flags(command))
app.command("eval")(with_flags(evaluate.evaluate))
app.add_typer(memory.app, name="memory")
app.add_typer(schedule.app, name="schedule")

_OWN_FLAGS = (*_HELP_FLAGS, "--version", "--install-completion", "--show-completion")
_BARE_FLAGS = {"--disconnect": "all", "--enable-tcpip": "5555"}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        echo(f"phone-agent {version('phone-agent')}")
        raise Exit


@app.callback()
def _about(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Do a task on an Android phone from one sentence."""


def main() -> None:
    keep_heap_small()
    collect_no_garbage_at_first()
    put_off_openai_types()
    interrupt_on_termination()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a GBK console has no emoji
    group = cast(TyperGroup, get_command(app))
    speak(lang := chosen_lang(_lang_flag(sys.argv[1:])))
    try:
        arguments = with_defaults(sys.argv[1:], group)
        if lang == "cn":
            sys.exit(run_in_chinese(group, arguments))
        group.main(arguments, "phone-agent")
    except Stop as stop:
        from phone_agent.core.outcome import Outcome

        show_outcome(Outcome(message=str(stop), status=stop.status), as_json="--json" in sys.argv)
        sys.exit(stop.status.exit_code)
    except OSError as error:
        err.print(tr("Error: "), relayed(error))
        try:
            print(end="", flush=True)
        except OSError:  # such as a full disk behind stdout, where a normal exit would fail again
            os._exit(Status.UNAVAILABLE.exit_code)
        sys.exit(Status.UNAVAILABLE.exit_code)


def _lang_flag(given: list[str]) -> str:
    """The value of `--lang`, which is needed before the flags are parsed."""
    words = [piece for word in given for piece in word.split("=", 1)]
    return dict(pairwise(words)).get("--lang", "")


def with_defaults(given: list[str], group: TyperGroup) -> list[str]:
    """Supply `run`, and the values that Open-AutoGLM's flags may leave out."""
    arguments = []
    for word, following in pairwise([*given, "-"]):
        arguments.append(word)
        if word in _BARE_FLAGS and following.startswith("-"):
            arguments.append(_BARE_FLAGS[word])
    if given and given[0] in (*group.commands, *_OWN_FLAGS):
        return arguments
    if re.fullmatch(r"--lang[ =]\S+ (-h|--help)", " ".join(given)):  # `main` has read the language
        return ["--help"]
    # A slip of the finger must not drive the phone. After flags, though, "test" is a likely task.
    parsed = group.commands["run"].make_context(
        "run", [*arguments], resilient_parsing=True, help_option_names=_HELP_FLAGS
    )
    task = parsed.params.get("task") or ""
    if task != "test" and (near := get_close_matches(task, [*group.commands, "--help"], 1, 0.8)):
        raise BadInput(
            tr(
                "Did you mean the command {command!r}? It goes before any flag. "
                "To do {task!r} as a task, start with `run`.",
                command=near[0],
                task=task,
            )
        )
    return ["run", *arguments]
