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
    packed = _PREFIX + base64.urlsafe_b64encode(zlib.compress(record.encode())).decode().rstrip("=")
    if hasattr(booster, "train_set"):
        booster.reset_parameter({"data": packed}).params.pop("data")
        return
    text = without_record(booster.model_to_string(num_iteration=-1))
    before, start, parameters = text.rpartition(_START)
    if not start:
        raise ValueError(
            "The model's text has lost its parameters, where a threshold is kept. Load the file as "
            "LightGBM wrote it."
        )
    booster.model_from_string(f"{before}{start}[{packed}: ]\n{parameters}")


def without_record(text: str) -> str:
    before, start, parameters = text.rpartition(_START)
    return before + start + _LINE.sub("", parameters)
