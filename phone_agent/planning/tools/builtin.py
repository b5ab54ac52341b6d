"""The built-in tools that the settings turn on."""

from collections.abc import Callable

from phone_agent.config.prompts import render
from phone_agent.config.settings import Settings
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.planning.tools import Tool
from phone_agent.planning.tools.calculator import calculate
from phone_agent.planning.tools.files import Files, named_folders
from phone_agent.planning.tools.web import TAVILY, PageReader, Search


def builtin_tools(settings: Settings) -> list[Tool]:
    functions: list[Callable[..., object]] = [calculate]
    if folders := named_folders(settings.read_folders, "read_folders"):
        functions.append(Files(folders).read_file)
    if settings.searxng_url:
        if not settings.searxng_url.lower().startswith(("http://", "https://")):
            raise BadInput(tr("The setting searxng_url must start with http:// or https://."))
        functions.append(Search(settings.searxng_url).search_web)
    elif settings.tavily_api_key:
        functions.append(Search(TAVILY, settings.tavily_api_key.get_secret_value()).search_web)
    if settings.read_web:
        functions.append(PageReader().read_page)

    def describe(name: str) -> str:
        return render(f"planning/tools#{name}", settings.lang, folders=folders)

    return [Tool(function, description=describe(function.__name__)) for function in functions]
