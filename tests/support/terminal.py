"""A real terminal, through a private tmux server."""

import os
import shlex
import subprocess
import termios
import time

from support.machine import TOOLS


class Terminal:
    def __init__(self, machine, command, size=(80, 24), **env):
        # A socket of its own, because the server before this one may still be shutting down.
        self.socket = str(machine.home / f"tmux-{os.urandom(3).hex()}")
        self.env = {**machine.env, "SHELL": "/bin/sh", **env}
        line = f"{shlex.join(map(str, command))}; echo EXITED $?; sleep 600"
        self.tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(machine.cwd), line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.tmux("kill-server")  # The one on our own socket.

    def tmux(self, *arguments):
        command = [TOOLS["tmux"], "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, wanted, timeout=40):
        deadline = time.time() + timeout
        while wanted not in (screen := self.screen()):
            assert time.time() < deadline, f"{wanted!r} is not on the screen:\n{screen}"
            time.sleep(0.1)
        return screen

    def _reads_single_keys(self):
        terminal = os.open(self.tmux("display-message", "-p", "#{pane_tty}").strip(), os.O_RDONLY | os.O_NOCTTY)
        try:
            return not termios.tcgetattr(terminal)[3] & termios.ICANON
        finally:
            os.close(terminal)

    def answer(self, question, key, timeout=40):
        """Press a key once the last line starts with a question. One that comes before the program reads is dropped."""
        deadline = time.time() + timeout
        while not (self.screen("-J").rstrip().rpartition("\n")[2].startswith(question) and self._reads_single_keys()):
            assert time.time() < deadline, f"{question!r} is not being asked:\n{self.screen()}"
            time.sleep(0.05)
        self.tmux("send-keys", key)

    def press(self, *keys):
        for key in keys:
            self.tmux("send-keys", key)
            time.sleep(0.25)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)
        time.sleep(0.25)

    def enter(self, text):
        self.type(text)
        self.press("Enter")


def append(screen, words):
    screen.wait("NORMAL")
    screen.press("G", "o")
    screen.type(words)
    screen.press("Escape")
