"""Running an ONNX embedding model. Most processes embed one query, so starting quickly comes first."""

from __future__ import annotations

import json
import os
from functools import cached_property
from typing import Any

import numpy as np
import tokenizers

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; official builds report to Microsoft without it
import onnxruntime

from efm.core.text import well_formed

_MAX_TOKENS = 256  # MiniLM was trained on no more
_MAX_CHARACTERS = _MAX_TOKENS * 16


class Model:
    """For a `query`, the graph is not optimised: that would take longer than ten runs."""

    def __init__(self, weights: str, tokenizer: str, *, query: bool) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        if query:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [spec.name for spec in self._session.get_inputs()]
        with open(tokenizer, encoding="utf-8") as file:
            self._description = file.read()
        self._first_query = query

    def embed(self, text: str, pooling: str) -> Any:
        """One text a run. The model scales its integers by the whole input, so in a batch a vector would
        depend on its neighbours; and with no padding to compute, this is no slower."""
        text = well_formed(text[:_MAX_CHARACTERS])
        narrowed = _narrowed(self._description, text) if self._first_query else None
        self._first_query = False
        tokenizer = _compile(narrowed) if narrowed else self._tokenizer
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0]
        if output.ndim == 1:  # the model pools by itself
            return output
        return output[0] if pooling == "cls" else output.mean(axis=0)

    @cached_property
    def _tokenizer(self) -> Any:
        return _compile(self._description)


def _narrowed(description: str, text: str) -> str | None:
    """The tokenizer with only the word pieces that occur in the text: the same tokens, in a fraction of the
    time to build. None unless normalising the text is sure to do no more than lower its case."""
    if not all(" " <= character <= "~" or character in "\t\n\r" for character in text):
        return None
    parsed = json.loads(description)
    model, normalizer = parsed["model"], parsed.get("normalizer") or {}
    if (model.get("type"), normalizer.get("type")) != ("WordPiece", "BertNormalizer"):
        return None
    seen = " ".join(
        [text, text.lower(), *(token["content"] for token in parsed["added_tokens"]), model["unk_token"]]
    )
    prefix = model["continuing_subword_prefix"]
    model["vocab"] = {piece: n for piece, n in model["vocab"].items() if piece.removeprefix(prefix) in seen}
    return json.dumps(parsed)


def _compile(description: str) -> Any:
    tokenizer: Any = tokenizers.Tokenizer.from_str(description)
    if not hasattr(tokenizer, "compile"):  # before tokenizers 1.0
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length=_MAX_TOKENS)
    return tokenizer.compile()
