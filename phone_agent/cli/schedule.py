"""`schedule add|list|remove|service`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from phone_agent.cli.flows import Grant, Set
from phone_agent.cli.options import Flags, Json, with_flags
from phone_agent.core.errors import BadInput
from phone_agent.language import tr
from phone_agent.terminal.output import err, out, print_json

if TYPE_CHECKING:
    from phone_agent.schedules import Schedule

app = Typer(help=tr("Tasks and flows that `serve` runs at set times."), no_args_is_help=True)
Home = Annotated[Flags, "home lang"]


@app.command()
@with_flags
def add(
    when: Annotated[
        str,
        Argument(help=tr("08:00, weekdays 8:30am, every 2 hours, tomorrow 9:00, or a cron line.")),
    ],
    task: Annotated[str | None, Argument(help=tr("What to do, in one sentence."))] = None,
    *,
    flow: Annotated[Path | None, Option(metavar="FILE", help=tr("Run this flow instead."))] = None,
    assignments: Set = None,
    dream: Annotated[bool, Option("--dream", help=tr("Run the dream instead."))] = False,
    grants: Grant = None,
    cap: Annotated[
        str | None, Option("--max", metavar="SUM", help=tr("The most that a grant may pay."))
    ] = None,
    late: Annotated[
        int, Option(metavar="MINUTES", help=tr("Still run a missed time that is this late (60)."))
    ] = 60,
    zone: Annotated[
        str | None, Option(metavar="NAME", help=tr("The time zone (this computer's)."))
    ] = None,
    json: Json = False,
    flags: Annotated[Flags, "device_id agent home lang"],
) -> None:
    """Add a schedule."""
    from phone_agent.flows.format.flow import parse_assignments
    from phone_agent.schedules import Schedules, new_schedule

    if bool(grants) != bool(cap):
        raise BadInput(tr("--grant and --max go together: a schedule's grant needs a cap."))
    settings = flags.settings()
    schedule = new_schedule(
        when,
        task,
        flow=flow,
        params=parse_assignments(assignments or []),
        dream=dream,
        zone=zone,
        device_id=settings.device_id,
        agent=flags.get("agent"),
        grants=[{"text": label, "max": cap or ""} for label in grants or []],
        late_minutes=late,
    )
    Schedules(settings.home).add(schedule)
    if json:
        print_json(schedule.as_json())
        return
    _show(schedule)
    err.print(tr("It runs while `phone-agent serve` does. See `phone-agent schedule service`."))


@app.command("list")
@with_flags
def list_all(flags: Home, json: Json = False) -> None:
    """List the schedules, with their next and last times."""
    from phone_agent.schedules import Schedules

    schedules = Schedules(flags.settings().home).all()
    if json:
        print_json([schedule.as_json() for schedule in schedules])
        return
    for schedule in schedules:
        _show(schedule)
    if not schedules:
        err.print(tr("There are no schedules. `phone-agent schedule add` makes one."))


@app.command()
@with_flags
def remove(flags: Home, id: Annotated[str, Argument(help=tr("The schedule's id."))]) -> None:
    """Remove a schedule."""
    from phone_agent.schedules import Schedules

    removed = Schedules(flags.settings().home).remove(id)
    out.print(tr("Removed: {title}", title=removed.title))


@app.command()
@with_flags
def service(flags: Home) -> None:
    """Print the entry that keeps `serve` running."""
    from phone_agent.schedules.system import service_entry

    entry, how = service_entry(flags.settings())
    out.print(entry)
    err.print(how)


def _show(schedule: "Schedule") -> None:
    out.print((schedule.id, "cyan"), f"  {schedule.when}  ", schedule.title)
    facts = []
    if following := schedule.next_time():
        facts.append(
            tr("Next: {following:%Y-%m-%d %H:%M}, {zone}", following=following, zone=schedule.zone)
        )
    if last := schedule.last:
        facts.append(tr("Last: {at:%Y-%m-%d %H:%M}, {end}", at=last.at, end=last.in_words))
    facts += [
        tr("May press {text!r} unasked, up to {max}", text=grant.text, max=grant.max)
        for grant in schedule.grants
    ]
    for fact in facts:
        out.print(" " * 8, fact, style="dim")
