"""A model's record, as one of the parameters in its text.

LightGBM copies those from text to text. It skips a parameter without a value, so ours is all name,
and nothing warns of it. But that takes a reload, after which `update` would crash the process. So
a booster that can still train is left as it is, and adds the record to each text it writes.
"""

import base64
import binascii
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightgbm as lgb

from ._booster import text_of
from ._frames import has_overrides, override, training_set

_PREFIX = "boostmetrics_"
# Release 0.4 kept the record of a booster that could still train in its parameter `data`.
_LINE = re.compile(rf"^\[(?:data: )?{_PREFIX}([\w-]*):? ?\]\n", re.MULTILINE)
_START = "\nparameters:\n"


def read_from_text(booster: lgb.Booster) -> str | None:
    parameters = text_of(booster, 1).rpartition(_START)[2]
    if not (match := _LINE.search(parameters)):
        return None
    try:
        return zlib.decompress(base64.urlsafe_b64decode(match[1] + "==")).decode()
    except (binascii.Error, zlib.error, UnicodeError):
        return ""  # The reader reports this as damage.


def write_into_text(booster: lgb.Booster, record: str) -> None:
    if training_set(booster) is None and not has_overrides(booster):
        booster.model_from_string(with_record(text_of(booster, -1), record))
        return

    def model_to_string(original: Callable[..., str], *arguments: Any, **keywords: Any) -> str:
        return with_record(original(*arguments, **keywords), record)

    def save_model(_: object, filename: str | Path, *arguments: Any, **keywords: Any) -> object:
        Path(filename).write_bytes(booster.model_to_string(*arguments, **keywords).encode())
        return booster

    # `train` ends by reloading its booster from that text, unless it is to be kept for training.
    override(booster, model_to_string=model_to_string, save_model=save_model)


def _packed(record: str) -> str:
    return _PREFIX + base64.urlsafe_b64encode(zlib.compress(record.encode())).decode().rstrip("=")


def with_record(text: str, record: str) -> str:
    before, start, parameters = without_record(text).rpartition(_START)
    if not start:
        raise ValueError(
            "The model's text has lost its parameters, where a threshold is kept. Load the file as "
            "LightGBM wrote it."
        )
    return f"{before}{start}[{_packed(record)}: ]\n{parameters}"


def without_record(text: str) -> str:
    before, start, parameters = text.rpartition(_START)
    return before + start + _LINE.sub("", parameters)
