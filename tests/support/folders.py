import os
from pathlib import Path


def files_in(folder):
    """The bytes and mode of each file, and None for each folder. Links are followed."""
    found = {}
    for place, folders, names in os.walk(folder, followlinks=True):
        for path in (Path(place, name) for name in (*folders, *names)):
            found[str(path.relative_to(folder))] = None if path.is_dir() else (path.read_bytes(), path.stat().st_mode)
    return found
