"""The figures that the reports open with, as a run's summary hands them on."""

from typing import TypedDict


class Usage(TypedDict):
    """Physical GPUs, each of which is in use, idle or unknown, and their cost in USD an hour."""

    gpus: int
    in_use: int  # if pods that share GPUs are packed together
    idle: int
    unknown: int  # pods were not read
    most_in_use: int  # if those pods are spread out
    not_offered: int  # the idle GPUs that no pod could get
    uncounted_nodes: int  # those of which it is not known how many GPUs they have
    cost: float | None  # of the pools that have a price. None if none has
    idle_cost: float | None  # of the pools whose price and use are known
    unpriced: list[str]  # the pools that `cost` leaves out
    estimate: bool  # some price is from the collection's dated table
