"""A simulated Android phone at the far end of a real ADB socket, and tasks to do on it."""

from phone_agent.sandbox.apps.checkout import PAY_FORMS
from phone_agent.sandbox.fonts import languages
from phone_agent.sandbox.phone import TRAPS, SimPhone
from phone_agent.sandbox.profiles import PROFILES, Profile
from phone_agent.sandbox.reported import profile_from_report
from phone_agent.sandbox.task import Solver, Task
from phone_agent.sandbox.tasks import TASKS, start_task
from phone_agent.sandbox.wire.adbd import Adbd
from phone_agent.sandbox.wire.server import Sandbox

__all__ = [
    "PAY_FORMS",
    "PROFILES",
    "TASKS",
    "TRAPS",
    "Adbd",
    "Profile",
    "Sandbox",
    "SimPhone",
    "Solver",
    "Task",
    "languages",
    "profile_from_report",
    "start_task",
]
