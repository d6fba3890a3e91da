"""Times what is done once to a whole store: an export, a rebuild of the index, a rewind, and an import."""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import installed
from installed import Installed


def measure(full: Installed, fresh: Installed) -> dict[str, float]:
    bundle = full.home / "all.bundle"
    seconds = {"`export`": full.timed(full.command("export", bundle, "--force"))}
    for cache in full.store.glob("cache/index*"):
        cache.unlink()
    seconds["Index rebuild"] = full.timed(full.command("recall", "booking"))
    seconds["`at`, back half of the history"] = full.timed(full.command("at", "main~5000", "--", "/bin/true"))
    adding = [full.timed(full.command("task", "add", f"Task {time.time()}")) for _ in range(50)]
    seconds["`task add`"] = statistics.median(adding)
    full.wait_for_background_work()
    seconds["`restore` of 50 commits"] = full.timed(full.command("restore", "--at", "main~50", "--yes"))
    with ThreadPoolExecutor() as pool:
        importing, locked = pool.submit(fresh.timed, fresh.command("import", bundle, "--yes")), 0.0
        while not importing.done():
            started = time.perf_counter()
            time.sleep(0.02)
            if (fresh.store / ".git/index.lock").exists():
                locked += time.perf_counter() - started
    return seconds | {"`import` into a fresh store": importing.result(), "Of that, with the lock held": locked}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="build the stores here, and use them again next time")
    parser.add_argument("--python", type=Path, help="a Python that already has this tree's wheel")
    options, columns = parser.parse_args(), {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        python = options.python or installed.install(folder)
        for size in options.sizes:
            full = Installed((options.keep or folder) / f"bulk-{size}", python)
            full.fill(size)
            seconds = measure(full, Installed(folder / f"fresh-{size}", python))
            columns[f"{size:,} records"] = {row: f"{value:.2f} s" for row, value in seconds.items()}
    installed.print_table(columns)


if __name__ == "__main__":
    main()
