"""Tasks, flows and dreams that `serve` runs at set times."""

from phone_agent.schedules.schedule import Due, Schedule, new_schedule
from phone_agent.schedules.store import Schedules, report_missed

__all__ = ["Due", "Schedule", "Schedules", "new_schedule", "report_missed"]
