"""Recall and the local outcome rule, measured through the command line.

python benchmarks/recall.py EVAL_FOLDER MODEL_FOLDER, with the absolute path of a model such as `make model` fetches.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import scratch


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def import_notes(corpus: list[dict], folder: Path) -> None:
    """They are named by number, so that an id's own words give nothing away."""
    folder.mkdir()
    for number, row in enumerate(corpus):
        note = f"---\ndescription: {json.dumps(row['title'])}\n---\n{row['text']}\n"
        (folder / f"{number:06}.md").write_text(note, "utf-8")
    scratch.command("import", folder, "--allow-secret")


def recalled(corpus: list[dict], queries: list[dict], gate: bool) -> dict[bool, list[list[str]]]:
    """Without and with `--deep`, the corpus ids that each query recalls from a store of topic files."""
    with tempfile.TemporaryDirectory() as folder:
        scratch.enter(Path(folder))
        import_notes(corpus, Path(folder, "notes"))
        lines, found = "".join(json.dumps({"query": row["query"]}) + "\n" for row in queries), {}
        scratch.command("config", "set", "recall.model", sys.argv[2])
        for deep in (False, True):
            output = scratch.command("recall", "--batch", *["--no-gate"] * (not gate), *["--deep"] * deep, stdin=lines)
            found[deep] = [[corpus[int(hit["name"])]["id"] for hit in json.loads(line)] for line in output.splitlines()]
    return found


def second_half(queries: list[dict]) -> list[dict]:
    """Every second row of each kind. The gate's constants were chosen on the others."""
    kinds = {row["kind"] for row in queries}
    return [row for kind in sorted(kinds) for row in [row for row in queries if row["kind"] == kind][1::2]]


def measure(
    folder: Path,
    gate: bool,
    extra: list[dict],
    padding: list[dict] | None = None,
    keep: int = 0,
    held_out: bool = False,
) -> tuple[list[float], list[float]]:
    """Recall@5 and the share of irrelevant prompts that recall anything, with one stage and with both."""
    corpus, queries = rows(folder / "corpus.jsonl"), rows(folder / "queries.jsonl")
    if keep:
        corpus = corpus[:keep]
        queries = [row for row in queries if set(row["relevant"]) <= {note["id"] for note in corpus}]
    scores, fired = {False: [], True: []}, {False: [], True: []}
    for group in sorted({row["group"] for row in corpus}):
        asked = [row for row in queries if row["group"] == group] + extra
        asked = second_half(asked) if held_out else asked
        for deep, answers in recalled(
            [*(padding or []), *(row for row in corpus if row["group"] == group)], asked, gate
        ).items():
            for row, answer in zip(asked, answers, strict=True):
                if row["relevant"]:
                    scores[deep].append(len(set(answer) & set(row["relevant"])) / len(set(row["relevant"])))
                else:
                    fired[deep].append(bool(answer))
    return tuple([sum(values) / max(len(values), 1) for values in table.values()] for table in (scores, fired))


def outcomes(path: Path) -> None:
    samples = rows(path)
    with tempfile.TemporaryDirectory() as folder:
        scratch.enter(Path(folder))
        words = scratch.command(
            "debug", "outcome", stdin="".join(" ".join(row["prompt"].split()) + "\n" for row in samples)
        ).split()
    pairs, labels = (
        Counter(zip((row["label"] for row in samples), words, strict=True)),
        Counter(row["label"] for row in samples),
    )
    print(f"\nClean messages called corrected: {pairs['clean', 'corrected']} of {labels['clean']}")
    print(f"Corrections called clean: {pairs['corrected', 'clean']} of {labels['corrected']}")
    print(f"Decided: {len(samples) - words.count('unclear')} of {len(samples)}")


def main(data: Path) -> None:
    def show(label: str, values: list[float], form: str = ".2f") -> None:
        print(f"| {label} | {values[0]:{form}} | {values[1]:{form}} |", flush=True)

    print("| Measure | First stage | Both stages |\n|---|---|---|")
    show("LoCoMo sessions, Recall@5, no gate", measure(data / "locomo-session", False, [])[0], ".3f")
    show("ToolE, Recall@5, no gate", measure(data / "toole", False, [])[0], ".3f")
    short = rows(data / "no-answer.jsonl")
    sentences = [line for row in rows(data / "locomo-session/corpus.jsonl") for line in row["text"].splitlines()]
    padding = [{"id": "", "title": " ".join(line.split()[1:9]) or "-", "text": line} for line in (sentences * 5)[:9950]]
    crowded = {"padding": padding}
    cases = {"": {}, ", 3 memories": {"keep": 3}, ", among 10,000 memories": crowded}
    cases |= {", held-out half": {"held_out": True}, ", held-out half among 10,000": {**crowded, "held_out": True}}
    for label, options in cases.items():
        scores, fired = measure(data / "coding", True, short, **options)
        if "keep" not in options:
            show(f"Coding set{label}, Recall@5, with the gate", scores)
        show(f"Coding set{label}, irrelevant prompts that recall anything", fired, ".0%")
    foreign = [{**row, "relevant": []} for row in rows(data / "toole/queries.jsonl")]
    show(
        "Coding set, asked ToolE's 1,000 prompts too, prompts that recall anything",
        measure(data / "coding", True, foreign)[1],
        ".0%",
    )
    outcomes(data / "outcomes.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
