"""What apps are called, by the tables in `devices/apps.toml`. It needs no phone."""

from functools import cache

from phone_agent.config.files import device_data


@cache
def tabled_names() -> dict[str, list[str]]:
    """Each package's names, those that AutoGLM was trained on first."""
    trained, more = (device_data("apps")[table] for table in ("trained", "more"))
    return {each: [*trained.get(each, []), *more.get(each, [])] for each in trained | more}


def names_of(package: str) -> list[str]:
    return tabled_names().get(package, [])


def in_language(names: list[str], lang: str) -> list[str]:
    """Those of an app's names that are in the language; or all, if none is."""
    return [name for name in names if name.isascii() == (lang == "en")] or names


def identify(app: str, aliases: dict[str, str]) -> tuple[str, str]:
    """The name and the package for an app's name, alias or package. Unknown, it has no package."""
    app = {alias.casefold(): to for alias, to in aliases.items()}.get(app.casefold(), app)
    for package, names in tabled_names().items():
        if app.casefold() in map(str.casefold, [package, *names]):
            return names[0], package
    return app, ""
