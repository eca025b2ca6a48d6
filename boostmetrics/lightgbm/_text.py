"""A model's record, as one of the parameters in its text.

LightGBM copies those from text to text. It skips a parameter without a value, so ours is all name,
and nothing warns of it. But that takes a reload, after which `update` would crash the process. So
a booster that can still train gets the record as its parameter `data`, which only the command line
reads.
"""

import base64
import binascii
import re
import zlib
from contextlib import suppress

import lightgbm as lgb

_PREFIX = "boostmetrics_"
_LINE = re.compile(rf"^\[(?:data: )?{_PREFIX}([\w-]*):? ?\]\n", re.MULTILINE)
_START = "\nparameters:\n"


def read_from_text(booster: lgb.Booster) -> str | None:
    parameters = booster.model_to_string(num_iteration=1).rpartition(_START)[2]
    if not (match := _LINE.search(parameters)):
        return None
    try:
        return zlib.decompress(base64.urlsafe_b64decode(match[1] + "==")).decode()
    except (binascii.Error, zlib.error, UnicodeError):
        return ""  # The reader reports this as damage.


def write_into_text(booster: lgb.Booster, record: str) -> None:
    if hasattr(booster, "train_set"):
        with suppress(lgb.basic.LightGBMError):  # Without a usable feature, it cannot train anyway.
            booster.reset_parameter({"data": _packed(record)}).params.pop("data")
            return
        booster.free_dataset()
    booster.model_from_string(with_record(booster.model_to_string(num_iteration=-1), record))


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
