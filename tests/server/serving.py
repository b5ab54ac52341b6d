"""`phone-agent serve` in a process of its own, and a client for it."""

import json
import re
import subprocess
import time

import httpx2

from tests.support import COMMAND, environment

PATIENCE = 120  # seconds; only a failing test waits this long
UNFINISHED = ("queued", "running", "waiting")


def until(look):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.05)
    return found


class Served:
    """One `serve`. Its requests carry the token that it printed, or that it was given."""

    def __init__(self, *flags, env=None, command=(*COMMAND, "serve"), whole_env=None, cwd=None):
        env = whole_env or environment(env)
        self.process = subprocess.Popen(
            [*command, "--port", "0", *flags],
            env=env,
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.said = self.process.stdout.readline()
        address = re.search(r"(http://[\d.:]+)(?:/#token=(\S+))?", self.said)
        assert address, self.said + self.process.communicate()[0]
        self.url, self.token = address[1], address[2] or env["PHONE_AGENT_SERVE_TOKEN"]
        options = {"base_url": self.url, "timeout": PATIENCE, "trust_env": False}
        # Both ends drop an idle connection after 5 s, so one that is reused then may be reset.
        options["limits"] = httpx2.Limits(max_keepalive_connections=0)
        self.http = httpx2.Client(headers={"Authorization": f"Bearer {self.token}"}, **options)
        self.stranger = httpx2.Client(**options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        self.stranger.close()
        assert "Traceback" not in self.said, self.said

    def kill(self):
        self.process.kill()
        self._read_the_rest()

    def stop(self):
        self.process.terminate()
        self._read_the_rest()
        return self.process.returncode

    def _read_the_rest(self):
        if not self.process.stdout.closed:
            with self.process.stdout as output:
                self.said += output.read()
        self.process.wait()

    def ask(self, method, path, body=None):
        response = self.http.request(method, f"/api{path}", json=body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def get(self, path):
        return self.ask("GET", path)

    def post(self, path, **body):
        return self.ask("POST", path, body)

    def code(self, method, path, **body):
        return self.http.request(method, f"/api{path}", json=body or None).status_code

    def start(self, **body):
        return self.post("/runs", **body)["id"]

    def status(self, id):
        return self.get(f"/runs/{id}")["status"]

    def ended(self, id):
        until(lambda: self.status(id) not in UNFINISHED)
        return self.get(f"/runs/{id}")

    def question(self):
        return until(lambda: self.get("/questions"))[0]

    def events(self, last_id=None, **headers):
        """Each event as (id, name, data), for as long as the caller reads."""
        headers |= {"Last-Event-ID": str(last_id)} if last_id else {}
        with self.http.stream("GET", "/api/events", headers=headers) as response:
            fields = {}
            for line in response.iter_lines():
                name, _, value = line.partition(": ")
                fields[name] = value
                if name == "data":
                    yield int(fields["id"]), fields["event"], json.loads(value)


class Inbox:
    """What a receiver of notifications has got so far."""

    def __init__(self, url, messages):
        self.url, self._messages = url, messages

    @property
    def bodies(self):
        return [message["message"] for message in list(self._messages.queue)]

    def links(self):
        return [link for body in self.bodies for link in re.findall(r"http\S+/q/\w+", body)]
