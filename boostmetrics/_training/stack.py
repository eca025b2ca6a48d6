"""Finding a host's frames on the call stack, for its `_frames.py`.

Any code may lie between two of the host's frames: autologging, a decorator, a subclass. So the
package of a frame does not tell where one training ends and an outer one begins. The host's loop
does: it is the function that runs once on the stack for each training.
"""

import inspect
from collections.abc import Collection, Iterator
from types import FrameType
from typing import Any, NamedTuple


class HostCall(NamedTuple):
    """The host's frames from us up to its nearest loop."""

    host: str
    loops: Collection[str]
    # By function, the innermost first. Reading `f_locals` takes time, so these are the frames.
    frames: dict[str, FrameType]
    is_wrapped: bool  # Some function of the user's lies between the host and us.

    def variables(self, *functions: str) -> Any:
        """Those of the first of these functions that is running. Raises KeyError if none is."""
        return self.frames[next(filter(self.frames.__contains__, functions), functions[0])].f_locals

    def callers(self, *functions: str) -> Iterator[Any]:
        """The variables of each of these functions that led to the loop, the innermost first.

        It stops at the loop of an outer training. It walks the whole stack, so ask once a training.
        """
        loop = next((self.frames[name] for name in self.loops if name in self.frames), None)
        frame = loop.f_back if loop else None
        while frame:
            if _package_of(frame) == self.host:
                if frame.f_code.co_name in self.loops:
                    return
                if frame.f_code.co_name in functions:
                    yield frame.f_locals
            frame = frame.f_back


def call_from(host: str, loops: Collection[str] = ()) -> HostCall:
    """`loops` names the host's functions that run a training's rounds."""
    frames: dict[str, FrameType] = {}
    frame, is_wrapped = inspect.currentframe(), False
    # Without this frame itself, which would keep every caller's variables alive in a cycle.
    while frame and (frame := frame.f_back):
        package = _package_of(frame)
        if package == host:
            frames.setdefault(frame.f_code.co_name, frame)
            if frame.f_code.co_name in loops:
                break
        elif not frames and package != "boostmetrics":
            is_wrapped = True
    return HostCall(host, loops, frames, is_wrapped)


def frames_of(host: str, innermost: FrameType | None) -> dict[str, FrameType]:
    """The host's frames on another thread's stack, by function. The outermost of a name counts."""
    frames = {}
    frame = innermost
    while frame:
        if _package_of(frame) == host:
            frames[frame.f_code.co_name] = frame
        frame = frame.f_back
    return frames


def calling_package() -> str:
    """The package of the function that called into ours, or that asked `isinstance` of us."""
    frame = inspect.currentframe()
    while frame and _package_of(frame) in ("boostmetrics", "abc"):
        frame = frame.f_back
    return _package_of(frame) if frame else ""


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
