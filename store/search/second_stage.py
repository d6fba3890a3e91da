"""Getting the second stage of recall ready, and opening it. Without the `semantic` extra, nothing here is imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ..core import clock, files, schedule, text
from ..core.errors import Refusal

if TYPE_CHECKING:
    from ..workspace import Reader
    from .embeddings import Embeddings

READY = "deep-ready"  # In the cache.
_SECONDS_IN_A_HOOK = 1


def is_installed() -> bool:
    return all(any(os.path.isdir(f"{folder}/{name}") for folder in sys.path) for name in ("onnxruntime", "tokenizers"))


def is_ready(reader: Reader) -> bool:
    return reader.settings.recall_semantic and os.path.exists(reader.store.cache(READY))


def prepare_later(reader: Reader) -> None:
    """Get the model ready in the background, at a session's start. A failed download is tried again the next day."""
    store = reader.store
    if not (reader.settings.recall_semantic and is_installed()):
        files.remove(store.cache(READY))
    elif not is_ready(reader) and (reader.settings.recall_model or not os.environ.get("HF_HUB_OFFLINE")):
        schedule.at_most_every(store, "embed", clock.DAY)


@contextmanager
def opened(reader: Reader) -> Iterator[Embeddings]:
    """A hook never downloads the model, and leaves it to a detached process if many memories lack their vectors."""
    if not is_installed():
        raise Refusal("The second stage needs the `semantic` extra.", 'install "compounded[semantic]".')
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin after each prompt.
    from . import deep, encoder, fulltext, ordinary_prompts
    from .embeddings import Embeddings

    store, named, is_hook = reader.store, os.path.expanduser(reader.settings.recall_model), reader.caller.is_hook
    reader.prepare()
    view, folder = reader.view(), named or store.local("model")
    try:
        if not (named or is_hook or encoder.weights_in(folder)):
            encoder.download(folder)
        model = encoder.loaded(folder, version := text.digest(files.stamp(encoder.weights_in(folder))))
    except Refusal:
        files.remove(store.cache(READY))
        raise
    with closing(Embeddings(store, version, model)) as embeddings:
        if not deep.embed(fulltext.instructive(view), embeddings, _SECONDS_IN_A_HOOK if is_hook else float("inf")):
            schedule.at_most_every(store, "embed", 300)
        elif not is_hook:
            store.save_local(store.cache(READY), {})
        if mean := ordinary_prompts.mean_vector(store, view.here.home, version, embeddings.mean_of):
            embeddings.compare_with(mean)
        yield embeddings


def prepare(reader: Reader) -> None:
    """Fetch the model, and bring the vectors of every project up to date."""
    with opened(reader) as embeddings:
        from . import deep, fulltext

        everything = fulltext.open_anywhere(reader.view())
        deep.embed(everything, embeddings)
        embeddings.keep_only(fulltext.paths_by_stamp(everything))
    files.remove(reader.store.cache("started-embed"))
