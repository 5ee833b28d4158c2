"""A real Whyboard on a free port, and a client of its API."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import joblib
import requests

from workspace.demos import open_demo
from workspace.projects import Projects

ROOT = Path(__file__).parents[1]
TOKEN = "a-token-for-tests"


class Server:
    def __init__(self, url, home, process):
        self.url, self.home, self.process = url, home, process
        self.projects = Projects(home / "projects")
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Bearer {TOKEN}"

    def upload(self, models, data, target=None):
        """The server's reply to these files."""
        with ExitStack() as stack:
            parts = [*(("model", Path(model)) for model in models), ("data", Path(data))]
            files = [(part, (path.name, stack.enter_context(path.open("rb")))) for part, path in parts]
            return self.http.post(f"{self.url}/api/projects", files=files, data={"target": target}, timeout=300)

    def create(self, model, table, target=None):
        """The id of a new project of a fitted model and a frame."""
        with self.projects.scratch() as folder:
            joblib.dump(model, folder / "model.joblib")
            table.to_csv(folder / "rows.csv", index=False)
            reply = self.upload([folder / "model.joblib"], folder / "rows.csv", target)
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    def demo(self, name):
        """The id of the demo's project, which tests share: make one of your own to change it."""
        return open_demo(self.projects, name).id

    def post(self, project, method, **settings):
        return self.http.post(f"{self.url}/api/projects/{project}/{method}", json=settings, timeout=300)

    def run(self, project, method, **settings):
        reply = self.post(project, method, **settings)
        assert reply.status_code == 200, reply.text
        return reply.json()


@contextmanager
def serving(home, *words, **variables):
    """`words` go on the command line, and `variables` into the environment."""
    env = os.environ | {"WHYBOARD_HOME": str(home), "WHYBOARD_TOKEN": TOKEN, "WHYBOARD_PREFETCH": "0"} | variables
    command = [sys.executable, "app.py", "--port", "0", "--no-browser", *map(str, words)]
    with subprocess.Popen(
        command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            link = process.stdout.readline()
            assert "http://" in link, "the server did not start"
            yield Server("http://" + link.split("/")[2], Path(home), process)
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
