import importlib.util
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from support.machine import ROOT, TOOLS, Machine, base_environment, wait_for_background, write
from support.model import Model
from support.terminal import Terminal
from support.workers import bells_below

settings.register_profile("quick", max_examples=150, derandomize=True, deadline=None, database=None)
settings.register_profile("long", max_examples=int(os.environ.get("EXAMPLES", 20_000)), deadline=None, database=None)
settings.load_profile(os.environ.get("FUZZ", "quick"))
OUTER_ENVIRONMENT = dict(os.environ)


@pytest.fixture(autouse=True)
def scratch(monkeypatch):
    """Every test gets an empty home and an environment built from nothing."""
    folder = Path(tempfile.mkdtemp(prefix="ct-")).resolve()  # Short, because tmux's socket lives in it.
    (folder / "nobody").mkdir()
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in base_environment(folder / "nobody").items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(folder)
    yield folder
    wait_for_background(folder)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def machines(scratch):
    yield lambda name, **options: Machine(scratch / name, **options)
    for bell in bells_below(scratch):  # Its agent is the test run, so it would stay.
        bell.unlink(missing_ok=True)


@pytest.fixture
def me(machines):
    return machines("me")


@pytest.fixture
def other(machines):
    return machines("other")


@pytest.fixture
def hooked(me):
    me.ok("install")
    return me


@pytest.fixture(scope="session")
def require():
    """Skip for a missing tool, except in CI, where nothing may be skipped."""

    def check(found, reason):
        if not found:
            (pytest.fail if OUTER_ENVIRONMENT.get("CI") else pytest.skip)(reason)
        return found

    return check


@pytest.fixture(scope="session")
def wheels(require):
    """A folder in which `make test` has gathered the dependencies, so that pip needs no network."""
    return require(OUTER_ENVIRONMENT.get("WHEELS"), "the dependencies are not gathered: run `make test`")


@pytest.fixture(scope="session")
def wheel_python(require):
    """A Python, outside the checkout, into which `make test` has installed the built wheel without extras."""
    return Path(require(OUTER_ENVIRONMENT.get("WHEEL_PYTHON"), "the wheel is not installed: run `make test`"))


@pytest.fixture
def pair(me, other):
    """Two machines with one project and the same memory."""
    me.repository(remote="https://example.com/team/app")
    other.repository(remote="git@example.com:team/app.git")
    me.ok("user", "add", "shared line")
    me.ok("task", "add", "shared task")
    me.propose("deploy", "verified")
    me.send_to(other)
    return me, other


@pytest.fixture
def feature(me):
    """A task made on a branch before its commits, which compounded never sees being made."""
    me.repository()
    me.git("checkout", "-b", "feature")
    me.ok("task", "add", "on feature")
    me.commit("a.txt")
    me.commit("b.txt")
    me.git("checkout", "main")
    return me


@pytest.fixture
def terminal(me, require):
    require(TOOLS["tmux"], "tmux is not installed")
    me.ok("config", "set", "autoBackup", "false")
    me.ok("user", "add", "first")
    return lambda *arguments, **env: Terminal(me, [me.program, *arguments], **env)


@pytest.fixture
def in_session(hooked):
    """A session has started, with an autonomous skill and a trusted one."""
    hooked.propose("deploy", "autonomous")
    hooked.propose("notes", "trusted")
    hooked.hook("SessionStart", source="startup")


@pytest.fixture
def new_git(me):
    """This machine has conda-forge's git, and the defaults that git 3 plans."""
    program = ROOT / ".tools/git/bin/git"
    if not program.exists():
        pytest.skip("no recent git: `make new-git` needs micromamba")
    (me.home / ".test-tools/git").unlink()
    (me.home / ".test-tools/git").symlink_to(program)
    write(me.home / ".gitconfig", "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n")


@pytest.fixture
def model(me):
    return Model(me)


@pytest.fixture(scope="session")
def sentence_model():
    folder = ROOT / ".tools/model"
    if not (folder / "onnx/model_quantized.onnx").exists():
        pytest.skip("the model is not downloaded: `make model` needs the hub")
    if not importlib.util.find_spec("onnxruntime"):
        pytest.skip("the semantic extra is not installed: a new Python may have no wheel for it")
    return folder
