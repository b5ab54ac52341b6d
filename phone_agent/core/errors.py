"""Every way that a run can be cut short. A message says what happened and names the fix."""

from enum import Enum

from phone_agent.language import tr


class Status(str, Enum):
    """How a run ended. The order gives the exit codes."""

    DONE = "done"
    FAILED = "failed"
    BAD_INPUT = "bad_input"
    UNAVAILABLE = "unavailable"
    LIMIT = "limit"
    NEEDS_PERSON = "needs_person"
    INTERRUPTED = "interrupted"

    @property
    def exit_code(self) -> int:
        return 130 if self is Status.INTERRUPTED else list(Status).index(self)

    @property
    def label(self) -> str:
        """For people."""
        return {
            Status.DONE: tr("done"),
            Status.FAILED: tr("failed"),
            Status.BAD_INPUT: tr("bad input"),
            Status.UNAVAILABLE: tr("unavailable"),
            Status.LIMIT: tr("limit"),
            Status.NEEDS_PERSON: tr("needs person"),
            Status.INTERRUPTED: tr("interrupted"),
        }[self]


class Stop(Exception):
    """Ends the run. Anything may raise one; only the session turns it into an outcome.

    Raised as it is, by a listener or a callback, it interrupts the run, which can be resumed.
    """

    status = Status.INTERRUPTED


class Failed(Stop):
    """The task or a test failed."""

    status = Status.FAILED


class NoUsableReply(Failed):
    """The model was asked again and still said nothing that could be read."""


class BadInput(Stop):
    """Bad usage or a bad file."""

    status = Status.BAD_INPUT


class Unavailable(Stop):
    """Something that the run needs cannot be used."""

    status = Status.UNAVAILABLE


class PhoneUnavailable(Unavailable):
    """The phone is absent, busy, or does not answer."""


class ModelUnavailable(Unavailable):
    """The model's endpoint cannot be reached, or refuses the request."""


class LimitReached(Stop):
    """Time, cost or tokens ran out, or the run goes in circles."""

    status = Status.LIMIT


class OutOfSteps(LimitReached):
    """The model has taken as many steps as `max_steps` allows."""


class WentInCircles(LimitReached):
    """The model's steps have made no progress, and a warning did not help."""


class NeedsPerson(Stop):
    """The run cannot go on until somebody confirms, takes over or answers."""

    status = Status.NEEDS_PERSON


class Refused(NeedsPerson):
    """A confirmation got a no, or no answer."""


class Interrupted(Stop):
    """Whoever started the run has called it off."""


class Terminated(KeyboardInterrupt):
    """A signal asks the whole command to end, whereas Ctrl-C may mean only its task."""


class ActionFailed(Exception):
    """One action was not done. The run goes on, and the message is told to the model."""


class ActionUnsure(ActionFailed):
    """The action may have landed. It is never sent again without a look."""
