"""The words that the prompt takes as commands, and the slips that it does not take as tasks."""

import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from typing import NamedTuple

from phone_agent.config.files import device_data
from phone_agent.core.person import YES, takeover_answer
from phone_agent.language import tr

ALIKE = 0.75  # two swapped letters of four
_RUN = re.compile(r"[0-9a-f-]*\d[0-9a-f-]*|[a-f]{4}")
_SHELL_LINE = re.compile(r"(phone-agent|adb|python3? (main\.py|-m phone_agent))( .*)?")

HELP = tr(
    "Type a task. The next one can refer to it, as in “the same again, but tea”.\n"
    "While a task runs, type a line to correct it. Ctrl-C stops it.\n"
    "  resume [RUN]  Go on with the task that was stopped\n"
    "  new           Begin afresh, with no earlier task in mind\n"
    "  help          Show this\n"
    "  quit          Leave (or Ctrl-D)"
)

FOR_THE_SHELL = tr("That is for the shell. Here, `help` lists the commands.")


class PromptCommand(NamedTuple):
    """One of the names in `devices/conversation.toml`, and the run that it is about."""

    name: str
    run: str | None = None


def command_in(line: str) -> PromptCommand | None:
    word, _, rest = _plain(line).removeprefix("/").partition(" ")
    name = _commands().get(word)
    if name and (not rest or (name == "resume" and _RUN.fullmatch(rest))):
        return PromptCommand(name, rest or None)
    return None


def slip_in(line: str, shell_commands: Collection[str]) -> str | None:
    """What to say of a line that is more likely a mistyped command than a task."""
    text, known = _plain(line), _commands()
    word, _, rest = text.removeprefix("/").partition(" ")
    if is_for_the_shell(line) or text in shell_commands or re.match("--?[a-z]", text):
        return FOR_THE_SHELL
    meant = device_data("conversation")["slips"].get(word) or get_close_matches(
        word, known, 1, ALIKE
    )
    if meant and (not rest or (known[meant[0]] == "resume" and _RUN.fullmatch(rest))):
        return tr("Did you mean `{command}`?", command=meant[0])
    if re.fullmatch(r"[/:\\]\w+( .*)?|[a-z]|[\W_]+", text):
        return tr("That is no command. `help` lists them.")
    return None


def is_for_the_shell(line: str) -> bool:
    return bool(_SHELL_LINE.fullmatch(_plain(line)))


def has_a_slash(line: str) -> bool:
    """Whether it is written as a command, known or not. A path such as /sdcard/a is not."""
    return bool(re.fullmatch(r"/[\w?]+( .*)?", _plain(line)))


def is_a_no(line: str) -> bool:
    refusals = device_data("conversation")["answers"]["no"]
    return takeover_answer(_plain(line)) is False or _plain(line) in refusals


def is_like_a_yes(line: str) -> bool:
    """Whether it is a bare yes of any kind, which tells a model nothing. Only `YES` is consent."""
    return _plain(line) in {*YES, *device_data("conversation")["answers"]["like_yes"]}


def _commands() -> dict[str, str]:
    table: dict[str, list[str]] = device_data("conversation")["commands"]
    return {word: name for name, words in table.items() for word in words}


def _plain(line: str) -> str:
    """As a Chinese keyboard types it too: in full width, or with a full stop."""
    return " ".join(unicodedata.normalize("NFKC", line).lower().split()).rstrip(".!。") or line
