"""The flags that commands share.

A flag that stands for a setting is described once, here. A command names those that it takes:
`flags: Annotated[Flags, "device_id lang", LIMITS]`.
"""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from phone_agent.core.errors import BadInput, Interrupted
from phone_agent.language import tr

if TYPE_CHECKING:
    from phone_agent.config.settings import Settings

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
UseSandbox = Annotated[bool, Option("--sandbox", help="Use the built-in phone.")]

ENDPOINT = "provider base_url model api_key"
MODELS = f"{ENDPOINT} dialect general_model system_prompt"
LIMITS = "confirm max_steps max_time max_cost max_total_tokens"


def _flag(kind: type, metavar: str | None, help: str, *spellings: str) -> object:
    return Annotated[kind | None, Option(*spellings, metavar=metavar, help=help)]


_SETTINGS = {
    "home": _flag(Path, "FOLDER", "The data folder."),
    "lang": _flag(str, "cn|en", "The language of messages and prompts (cn)."),
    "quiet": _flag(bool, None, "Show no progress.", "--quiet", "-q"),
    "device_id": _flag(list[str], "ID", "The phone's serial or address.", "--device-id", "-d"),
    "ui_dumps": _flag(
        bool, None, "Read the UI tree where needed (on).", "--ui-dumps/--no-ui-dumps"
    ),
    "device_type": _flag(str, "adb", "Android only."),
    "provider": _flag(str, "NAME", "Sets the URL and key variable: bigmodel, openai..."),
    "base_url": _flag(str, "URL", "The model's endpoint (http://localhost:8000/v1)."),
    "model": _flag(str, "NAME", "The model (autoglm-phone-9b)."),
    "api_key": _flag(str, "KEY", "The endpoint's key.", "--apikey", "--api-key"),
    "dialect": _flag(str, "NAME", "The reply format, if the model's name misleads."),
    "general_model": _flag(str, "NAME", "A second model, to plan, check and read."),
    "system_prompt": _flag(Path, "FILE", "Use another system prompt."),
    "history": _flag(str, "bounded|full", "How much the model is reminded of (by its dialect)."),
    "confirm": _flag(str, "risky|all|never", "Which actions need your yes (risky)."),
    "max_steps": _flag(int, "N", "Stop after this many steps (100)."),
    "max_time": _flag(float, "SECONDS", "Stop after this long (3600)."),
    "max_cost": _flag(float, "DOLLARS", "Stop at this cost (10)."),
    "max_total_tokens": _flag(int, "N", "Stop at this many tokens of unknown price (2000000)."),
    "verify": _flag(bool, None, "Check the last screen afresh.", "--verify/--no-verify"),
    "plan": _flag(bool, None, "Split a long task up.", "--plan"),
    "agent": _flag(str, "NAME", "Whose memory to use (default)."),
    "fresh": _flag(bool, None, "Follow no remembered route.", "--fresh"),
    "memory": _flag(bool, None, "Read and write memory (on).", "--memory/--no-memory"),
}


class Flags(dict[str, Any]):
    """The settings that were given on the command line."""

    def take_phones(self) -> list[str]:
        """Every `--device-id`, if there are several. The settings are then left with none."""
        named = self.get("device_id")
        return self.pop("device_id") if isinstance(named, list) else []

    def settings(self, **more: object) -> "Settings":
        from phone_agent.config.settings import load_settings

        if isinstance(self.get("device_id"), list):
            raise BadInput(tr("This works on one phone at a time. Give --device-id once."))
        return load_settings(**self, **more)


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer should see it, with an option for each setting in place of `flags`.

    Every command takes `--lang`.
    """
    declared = signature(command).parameters
    names: list[str] = []
    parameters: list[Parameter] = []
    for own in declared.values():
        if own.name == "flags":
            names = " ".join(own.annotation.__metadata__).split()
            parameters += map(_option, names)
        else:
            parameters.append(own.replace(kind=own.KEYWORD_ONLY))
    if "lang" not in (*names, *declared):
        names.append("lang")
        parameters.append(_option("lang"))

    @wraps(command)
    def gather(**values: object) -> None:
        given = Flags({name: value for name in names if (value := values.pop(name)) is not None})
        if named := list(dict.fromkeys(given.get("device_id", ()))):
            given["device_id"] = named if len(named) > 1 else named[0]
        try:
            command(**values, **({"flags": given} if "flags" in declared else {}))
        except KeyboardInterrupt:  # outside a run; typer would exit with no outcome
            raise Interrupted(tr("Interrupted before the end.")) from None

    vars(gather)["__signature__"] = signature(command).replace(parameters=parameters)
    return gather


def _option(setting: str) -> Parameter:
    return Parameter(setting, Parameter.KEYWORD_ONLY, default=None, annotation=_SETTINGS[setting])
