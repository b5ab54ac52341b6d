"""Texts for people, in Chinese and English, from the tables in `messages/`."""

from functools import cache

from phone_agent.config.files import read_toml, shipped


def message(name: str, lang: str, /, **values: object) -> str:
    """Fill in the text `AREA.KEY`, which is `KEY.LANG` in `messages/AREA.toml`.

    Values stay text: they are never read as templates. A missing one is an error.
    """
    area, _, key = name.partition(".")
    return messages(area, lang)[key].format(**values)


@cache
def messages(area: str, lang: str) -> dict[str, str]:
    table = read_toml(shipped("messages") / f"{area}.toml")
    return {key: texts[lang] for key, texts in table.items()}
