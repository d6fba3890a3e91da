"""The sentence model of the second stage of recall. It needs the `semantic` extra."""

import os
from functools import lru_cache

import numpy
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ..core import text
from ..core.errors import Refusal

HUB_NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # The one on which the thresholds of recall were chosen.
_TOKENS = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS = 256


def weights_in(folder: str) -> str:
    """The path of the model's file, or "" unless the folder has all that is needed."""
    found = (path for name in _WEIGHTS if os.path.isfile(path := f"{folder}/{name}"))
    return next(found, "") if os.path.isfile(f"{folder}/{_TOKENS}") else ""


def download(folder: str) -> None:
    # Left alone, the library names the agent that it runs under, and its Xet helper reports on transfers.
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_XET="1")
    from huggingface_hub import hf_hub_download

    try:
        for name in (_TOKENS, _WEIGHTS[0]):
            hf_hub_download(HUB_NAME, name, revision=_REVISION, local_dir=folder, token=False)
    except Exception as error:  # The hub's client has errors of several libraries.
        raise Refusal(
            f"The model {HUB_NAME} could not be downloaded: {text.one_line(error, 160)}",
            "try again when online, or name a folder that holds it with `compounded config set recall.model DIR`.",
        ) from error


class Encoder:
    def __init__(self, folder: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # As it loads, the library would make a device id and queue events.
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(weights_in(folder), options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(f"{folder}/{_TOKENS}")
        except Exception as error:  # Both raise plain exceptions.
            raise Refusal(
                f"{folder} does not hold a model that can be loaded.", f"it needs {_TOKENS} and {_WEIGHTS[0]}."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def encode(self, content: str) -> NDArray[numpy.float32]:
        """A unit vector. One text at a time, since in a batch the others would shift its 8-bit rounding."""
        ids = numpy.array([self._tokenizer.encode(text.encode(content).decode()).ids], "int64")
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        wanted = {model_input.name: given[model_input.name] for model_input in self._session.get_inputs()}
        mean = self._session.run(None, wanted)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), "float32")


@lru_cache(maxsize=1)
def loaded(folder: str, version: str) -> Encoder:
    """A worker keeps it from one prompt to the next."""
    return Encoder(folder)
