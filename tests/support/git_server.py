"""This project as a git repository, served over HTTP on loopback."""

import functools
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.machine import ROOT

_PUBLISHED = (".claude-plugin", "cli", "hooks", "store", "schemas")


def publish(machine, folder):
    for name in _PUBLISHED:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Publish"]):
        machine.git(*arguments, cwd=folder)
    return folder


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, environment, *arguments):
        self.environment = environment
        super().__init__(*arguments)

    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        if ("receive-pack" in self.path or "private" in path) and not self.headers["Authorization"]:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()
            return
        request = {"REMOTE_USER": "ann", "REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query}
        request |= {"CONTENT_TYPE": self.headers.get("Content-Type", "")}
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=sent, env=self.environment | request, capture_output=True)
        self.send_response(200)
        self.flush_headers()
        self.wfile.write(done.stdout)

    do_POST = do_GET


def serve(machine, folder):
    """Returns the server and the repository's URL. The folder's name must end in .git.

    A push needs a log-in, and so does reading a repository with "private" in its name.
    """
    environment = {**machine.env, "GIT_PROJECT_ROOT": str(folder.parent), "GIT_HTTP_EXPORT_ALL": "1"}
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, environment))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server, f"http://127.0.0.1:{server.server_port}/{folder.name}"
