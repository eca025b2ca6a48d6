"""Finding a host's frames on the call stack, for its `_frames.py`."""

import inspect
from typing import Any, NamedTuple


class HostCall(NamedTuple):
    """The host's frames that called us, with those of the host that called them."""

    # By function, the innermost first. Reading `f_locals` takes time, so these are the frames.
    frames: dict[str, Any]
    is_wrapped: bool  # Some function of the user's lies between the host and us.

    def variables(self, *functions: str) -> Any:
        """Those of the first of these functions that is running. Raises KeyError if none is."""
        return self.frames[next(filter(self.frames.__contains__, functions), functions[0])].f_locals


def call_from(host: str) -> HostCall:
    frames: dict[str, Any] = {}
    frame, is_wrapped = inspect.currentframe(), False
    # Without this frame itself, which would keep every caller's variables alive in a cycle.
    while frame and (frame := frame.f_back):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package == host:
            frames.setdefault(frame.f_code.co_name, frame)
        elif frames:
            break
        elif package != "boostmetrics":
            is_wrapped = True
    return HostCall(frames, is_wrapped)
