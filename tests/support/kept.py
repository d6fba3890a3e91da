"""Folders that earlier releases left, with marks in the place of one machine's paths."""

import os
import tarfile

from compounded.store.core import system
from support.machine import ROOT

KEPT = ROOT / "tests/data/stores"


def unpack(me, name, target=None):
    target = target or me.config
    with tarfile.open(KEPT / f"{name}.tar.gz") as archive:
        archive.extractall(target, filter="tar")
    me.store.chmod(0o700)


def fill_in_paths(me):
    places = {"<home>": me.home, "<programs>": me.python.parent, "<packages>": system.package_folders()[0]}
    for path in list(me.config.rglob("*")):
        if path.is_symlink():
            target = os.readlink(path).replace("<home>", str(me.home))
            path.unlink()
            path.symlink_to(target)
        elif path.is_file() and "/objects/" not in str(path):
            data = path.read_bytes()
            for mark, place in places.items():
                data = data.replace(mark.encode(), str(place).encode())
            path.write_bytes(data)
