"""What the metric keeps about one evaluation set from round to round, to spare itself work."""

from dataclasses import dataclass, field

from .._engine.tail import Hint

# A logger first runs after the metric, so the metric works out the loss until it can tell that no
# logger wants it. A wrapper may call the metric several times in that first round.
_CALLS_TO_WAIT = 8


@dataclass
class Memory:
    n_calls: int = 0
    is_loss_wanted: bool = False  # Set by a logger whose stopper reads this set's loss.
    hint: Hint = field(default_factory=Hint)

    @property
    def needs_loss(self) -> bool:
        return self.is_loss_wanted or self.n_calls < _CALLS_TO_WAIT
