"""What the tests share: built-in phones and scripted models, at the far end of real sockets."""

from phone_agent import Agent, load_settings
from phone_agent.sandbox import Sandbox
from phone_agent.sandbox.endpoint import Endpoint


class Rig:
    """One test's phones and models, which the environment points at.

    So an agent in the test's process and the command in a process of its own reach the same ones.
    Every other setting is as users have it, and the gate is on. A test that turns it off says why.
    """

    def __init__(self, resources, monkeypatch):
        self.keep, self.monkeypatch = resources.enter_context, monkeypatch
        self.records = []
        self.set(retry_delay=0, fresh=True)  # a script is written for a run that follows no route

    def set(self, **settings):
        for name, value in settings.items():
            self.monkeypatch.setenv(f"PHONE_AGENT_{name.upper()}", str(value))

    def attach(self, *phones):
        """Serve these phones from a new ADB server. The first becomes `phone`."""
        self.box = self.keep(Sandbox(*phones))
        for name, value in self.box.env.items():
            self.monkeypatch.setenv(name, value)
        return self.box

    @property
    def phone(self):
        return self.box.phone

    def model(self, script, *args, **more):
        """Serve a scripted model, which takes the place of any earlier one."""
        endpoint = self.keep(Endpoint(script, *args, **more))
        self.set(base_url=endpoint.url)
        return endpoint

    def agent(self, person=None, listeners=(), catch_interrupt=False, **settings):
        """An agent whose records are added to `records`."""
        return Agent(
            load_settings(**settings),
            person=person,
            listeners=[*listeners, self.records.append],
            catch_interrupt=catch_interrupt,
        )

    def kinds(self, kind):
        return [record for record in self.records if record.kind == kind]
