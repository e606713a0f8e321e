"""A sentence-embedding model on ONNX Runtime."""

import contextlib
import importlib.util
import logging
from pathlib import Path
from typing import Any

from openkbd.errors import UsageError, missing_extra
from openkbd.kb.layout import SETTINGS, Layout
from openkbd.text.shorten import shorten

MOST_TOKENS = 256  # as these models are trained
_SAMPLE = "Seven grey boats lay in the harbour, and nobody knew why."
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")


class Encoder:
    """Raises UsageError if the model cannot be had."""

    def __init__(self, layout: Layout, name: str, *, may_download: bool) -> None:
        if not all(map(importlib.util.find_spec, _LIBRARIES)):
            raise missing_extra("the setting `embeddings`", "semantic")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the import's
        try:
            network = _file(layout, name, _NETWORKS, may_download=may_download)
            words = _file(layout, name, ("tokenizer.json",), may_download=may_download)
            self._tokenizer = Tokenizer.from_file(str(words))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.sample = self.encode(_SAMPLE)
            self.size = len(self.sample)
        except Exception as error:  # the three libraries share no base class
            cause = shorten(" ".join(str(error).split()))
            raise UsageError(
                f"cannot load the embedding model {name} ({cause}); check `embeddings` in "
                f"{SETTINGS}, and run `openkbd rebuild` with the network on"
            ) from None

    def encode(self, text: str) -> bytes:
        """Return a signed byte for each dimension. Batches would make a vector depend on others."""
        import numpy as np

        found = self._tokenizer.encode(text.encode(errors="replace").decode())
        given: dict[str, Any] = {
            "input_ids": found.ids,
            "attention_mask": found.attention_mask,
            "token_type_ids": found.type_ids,
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        vector = self._session.run(None, inputs)[0][0].mean(axis=0)
        return bytes(np.round(127 * vector / np.abs(vector).max()).astype(np.int8))


def _file(layout: Layout, name: str, files: tuple[str, ...], *, may_download: bool) -> Path:
    """Return the first that the model has. The hub is asked only for what is not here."""
    folder = layout.root / Path(name).expanduser()
    if folder.is_dir() or name.startswith((".", "/", "~")):
        found = [folder / file for file in files if (folder / file).is_file()]
    else:
        import huggingface_hub as hub

        logging.getLogger(hub.__name__).setLevel(logging.ERROR)
        cached = (hub.try_to_load_from_cache(name, file) for file in files)
        found = [Path(path) for path in cached if isinstance(path, str)]
        for file in files if may_download else ():
            with contextlib.suppress(hub.errors.RemoteEntryNotFoundError):
                found = found or [Path(hub.hf_hub_download(name, file))]
    if not found:
        raise FileNotFoundError(f"found no {' or '.join(files)}")
    return found[0]
