"""What the hosts' adapters share. Nothing here imports a host.

In each round the host calls the `metric`, which leaves a reading in the `mailbox`. Then it calls
the `logger`, whose `run` finds those readings by `matching` them to the host's log, adds them to
the `history`, and asks `stopping` for the best round. At the end comes the `last_check`, and the
model takes the points along as its record.
"""
