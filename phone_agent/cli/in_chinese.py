"""Help and usage errors in Chinese.

Typer's own words are fixed in English, and it wraps lines as if each character were one column
wide. A command's docstring and a flag's `help` are looked up in `messages/` as they are written.
"""

import re
import shutil
from collections.abc import Iterator
from typing import Any

from typer import Abort, Context, echo
from typer.core import TyperGroup
from typer.exceptions import TyperException

from phone_agent.config.text import width
from phone_agent.language import catalogue, relayed, tr

WIDEST, WIDEST_TERM = 100, 30  # columns
_UNBROKEN = re.compile(r"[（“]?(?:[!-~]+|.)[，。：；、）”？]* *")
"""A word or a character, with the marks that may not be parted from it."""


def run_in_chinese(group: TyperGroup, arguments: list[str]) -> int:
    """Do as `group.main` does, and give the exit code."""
    for command in commands_in(group):
        command.context_class = _ChineseContext
    try:
        return group.main(arguments, "phone-agent", standalone_mode=False) or 0
    except TyperException as error:
        echo(_complaint(error), err=True)
        return error.exit_code
    except Abort:
        echo(tr("Aborted!").cn, err=True)
        return 1


def commands_in(command: Any) -> Iterator[Any]:
    yield command
    for inner in getattr(command, "commands", {}).values():
        yield from commands_in(inner)


class _ChineseContext(Context):
    """Lays out a command's help as typer does."""

    def get_usage(self) -> str:
        pieces = " ".join([self.command_path, *self.command.collect_usage_pieces(self)])
        return tr("Usage: {line}", line=pieces).cn

    def get_help(self) -> str:
        command = self.command
        flags = [
            (flag.param_type_name, _row(getattr(flag, "help", None) or "", *record))
            for flag in command.get_params(self)
            if (record := flag.get_help_record(self))
        ]
        sections = {
            tr("Arguments:"): [row for kind, row in flags if kind == "argument"],
            tr("Options:"): [row for kind, row in flags if kind == "option"],
            tr("Commands:"): [
                (name, _chinese(inner.help).partition("。")[0] + "。")
                for name, inner in getattr(command, "commands", {}).items()
                if not inner.hidden
            ],
        }
        parts = [
            self.get_usage(),
            _wrapped("  ", _chinese(command.help), 2),
            *(f"{title.cn}\n{_columns(rows)}" for title, rows in sections.items() if rows),
            command.epilog and _wrapped("  ", _chinese(command.epilog), 2),
        ]
        return "\n\n".join(filter(None, parts))


def _complaint(error: TyperException) -> str:
    said, context = error.format_message(), getattr(error, "ctx", None)
    if context and said == context.get_help():  # a group with no command
        return said
    line = tr("Error: ") + relayed(said)
    if not context:
        return line.cn
    hint = tr("Try '{command} -h' for help.", command=context.command_path)
    return f"{context.get_usage()}\n{hint.cn}\n\n{line.cn}"


def _chinese(help: str | None) -> str:
    return catalogue().get(help or "") or relayed(help or "").cn


def _row(help: str, term: str, english: str) -> tuple[str, str]:
    """After a flag's own help, typer puts notes such as `[default: 20; x>=1]`."""
    notes, chinese = english.removeprefix(help).strip(" []").split("; "), _chinese(help)
    if "（默认" in chinese:
        notes = [note for note in notes if not note.startswith("default")]
    told = "; ".join(relayed(note).cn for note in notes)
    return term, chinese + (told and f"[{told}]")


def _columns(rows: list[tuple[str, str]]) -> str:
    indent = min(max(len(term) for term, _ in rows), WIDEST_TERM) + 4
    lines = []
    for term, text in rows:
        if len(term) > WIDEST_TERM:
            lines.append(f"  {term}")
        lead = "" if len(term) > WIDEST_TERM else f"  {term}"
        lines.append(_wrapped(lead.ljust(indent), text, indent))
    return "\n".join(lines)


def _wrapped(lead: str, text: str, indent: int) -> str:
    room, lines = min(shutil.get_terminal_size().columns, WIDEST) - 2, [lead]
    for piece in _UNBROKEN.findall(text):
        if width(lines[-1] + piece.rstrip()) > room and len(lines[-1]) > indent:
            lines.append(" " * indent)
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)
