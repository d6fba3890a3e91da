"""Run a command and kill -9 it at its Nth step that touches a file or starts git: crash.py N ARGUMENTS...

With EVERY_WRITE set, making a file, link or folder is a step too. With FULL_DISK set, nothing is killed: from the Nth
step on, whatever needs room fails.
"""

import errno
import os
import signal
import sys

from compounded.cli import main

steps = int(sys.argv[1])
_NEED_ROOM = ("open", "os.mkdir", "os.symlink", "os.link")
_STEPS = ("os.rename", "os.remove", "os.link", "os.rmdir", "subprocess.Popen")
if "FULL_DISK" in os.environ:
    _STEPS = _NEED_ROOM
elif "EVERY_WRITE" in os.environ:
    _STEPS += _NEED_ROOM


def makes_nothing(event, arguments):
    if event == "open":
        return not arguments[2] & os.O_CREAT or isinstance(arguments[0], int) or arguments[0].endswith(".lock")
    return event == "os.mkdir" and os.path.isdir(arguments[0])


def count(event, arguments):
    global steps
    if event not in _STEPS or makes_nothing(event, arguments):
        return
    steps -= 1
    if steps <= 0 and "FULL_DISK" in os.environ:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))
    if steps == 0:
        os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(count)
code = main.run(sys.argv[2:])
if "FULL_DISK" in os.environ and steps <= 0:
    code = code or 100  # It met the full disk, and went on.
sys.exit(code)
