"""No sequence of edits, playbooks, kills and second runs costs a job, a foreign object or GPUs above the ceiling.

`WALK_SEEDS=7,8 WALK_STEPS=50 pytest -k long -s` tries other sequences, and prints their steps.
"""

import os

import pytest

from tests.integration.walk import Walk

SEEDS = [int(seed) for seed in os.environ.get("WALK_SEEDS", "1,2,3,4,5,6,7,8").split(",")]
STEPS = int(os.environ.get("WALK_STEPS", "25"))


def walk(start_cluster, seed, steps):
    print(f"Seed {seed}, {steps} steps:")
    sequence = Walk(start_cluster, seed)
    try:
        for number in range(steps):
            sequence.take(number)
        sequence.finish()
    finally:
        print(dict(sequence.tally))
    if sequence.violations:
        pytest.fail("\n\n".join([f"Seed {seed}; its steps are in the captured output.", *sequence.violations]), False)
    tally = sequence.tally
    # A run also ends unverified while a pool is empty or parked, or a job holds a node that has no proof yet.
    assert tally["wrote and succeeded"] >= steps // 5, "too few runs did real work"
    assert tally["wrote and verified"] >= 1, "too few runs proved their work"
    assert tally["beside a job"] >= steps / 3, "too few runs had a job to harm"


def test_a_short_sequence(start_cluster):
    """This seed's steps resize a pool and change the driver, with a kill, a second run and a lost record."""
    walk(start_cluster, 1214, 9)


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_long_sequence(start_cluster, seed):
    walk(start_cluster, seed, STEPS)
