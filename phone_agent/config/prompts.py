"""Every word sent to a model comes from a template in `prompts/`."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from phone_agent.shipped import shipped


def render(name: str, lang: str, /, **values: object) -> str:
    """Fill in `NAME.LANG.md`, or `NAME.md` where one text serves both languages.

    `NAME#BLOCK` is one `{% block %}` of the file, so that short texts can share it. Values
    stay text: they are never read as templates. A missing one is an error.
    """
    file, _, block = name.partition("#")
    template = _templates().select_template([f"{file}.{lang}.md", f"{file}.md"])
    if block:
        return "".join(template.blocks[block](template.new_context(values))).strip()
    return template.render(values).strip()


@cache
def _templates() -> Environment:
    loader = FileSystemLoader(shipped("prompts"))
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
