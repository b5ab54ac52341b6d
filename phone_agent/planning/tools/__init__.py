"""What the planner can use beside the phone. Any typed function with a docstring is a tool."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from pydantic import JsonValue, PydanticUserError, TypeAdapter, ValidationError, validate_call
from pydantic_core import to_json

from phone_agent.config.prompts import render
from phone_agent.core.errors import BadInput, Stop
from phone_agent.engine.callbacks import Caller, call_here
from phone_agent.language import tr
from phone_agent.records.plan import ToolUsed

LONGEST_OUTPUT = 2_000
MOST_LOOKUPS = 40


class ToolError(Exception):
    """A refusal by a built-in tool: the name of a block in prompts/planning/tools, and values."""

    def __init__(self, block: str, **values: object) -> None:
        super().__init__(block)
        self.block, self.values = block, values


@dataclass(frozen=True)
class Sourced:
    """A tool's text, with the file or URL that findings from it should cite."""

    text: str
    origin: str


class Tool:
    """Wrap a function only to rename it, describe it, or have it run anew at each call."""

    def __init__(
        self,
        function: Callable[..., object],
        *,
        name: str = "",
        description: str = "",
        cache: bool = True,
    ) -> None:
        self.name = name or getattr(function, "__name__", "")
        self.description = description or inspect.getdoc(function) or ""
        self.cache = cache
        try:
            self.call = validate_call(function)
            self.parameters = TypeAdapter(cast(Any, function)).json_schema()
        except (PydanticUserError, NameError) as error:
            raise BadInput(
                tr("A tool is a function whose arguments fit in JSON: {error}", error=error)
            ) from error
        if not self.name or self.parameters.get("type") != "object":
            raise BadInput(
                tr(
                    "The tool {function!r} needs a name, and arguments that have names.",
                    function=function,
                )
            )


ToolLike = Tool | Callable[..., object]


class Toolbox:
    """The planner's tools. A repeated lookup is answered from the run's earlier records."""

    def __init__(
        self,
        tools: Iterable[ToolLike],
        lang: str,
        scrub: Callable[[str], str] = str,
        call: Caller = call_here,
    ) -> None:
        """Of two tools with one name the later stays, so a user's replaces a built-in one."""
        wrapped = (tool if isinstance(tool, Tool) else Tool(tool) for tool in tools)
        self.tools = {tool.name: tool for tool in wrapped}
        self._lang, self._scrub, self._call = lang, scrub, call

    def use(
        self, name: str, arguments: dict[str, JsonValue], earlier: Sequence[ToolUsed] = ()
    ) -> ToolUsed:
        """Whatever happens is an observation for the model, unless the tool raises a `Stop`."""
        for used in earlier:
            asked_before = used.ok and (used.tool, used.arguments) == (name, arguments)
            if asked_before and name in self.tools and self.tools[name].cache:
                return ToolUsed(**used.model_dump(exclude={"at", "cached"}), cached=True)
        ok, origin = False, ""
        try:
            if len(earlier) >= MOST_LOOKUPS:
                raise ToolError("too_many", most=MOST_LOOKUPS)
            result = self._run(name, arguments)
            ok, output, origin = True, result.text, result.origin
        except ToolError as error:
            output = self._say(error.block, **error.values)
        except ValidationError as error:
            output = self._say("bad_arguments", problems=error.errors())
        except Stop:
            raise
        except Exception as error:  # noqa: BLE001 (a user's tool may raise anything)
            output = f"{type(error).__name__}: {error}"
        output = self._cap(self._scrub(output))  # in this order, or half a secret could stay
        return ToolUsed(tool=name, arguments=arguments, ok=ok, output=output, origin=origin)

    def _run(self, name: str, arguments: dict[str, JsonValue]) -> Sourced:
        if name not in self.tools:
            raise ToolError("unknown", name=name, names=list(self.tools))
        result = self._call(lambda: self.tools[name].call(**arguments))
        if isinstance(result, Sourced):
            return result
        text = result if isinstance(result, str) else to_json(result, fallback=str).decode()
        return Sourced(text, name)

    def _cap(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # a lone surrogate cannot be stored
        if len(text) <= LONGEST_OUTPUT:
            return text
        kept = LONGEST_OUTPUT - 100
        return f"{text[:kept]}\n{self._say('cut', kept=kept, length=len(text))}"

    def _say(self, block: str, **values: object) -> str:
        return render(f"planning/tools#{block}", self._lang, **values)
