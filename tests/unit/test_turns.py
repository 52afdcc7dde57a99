"""Which nodes the node-by-node rollout takes next."""

from types import SimpleNamespace

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.turns import starting


def turn(name, queues=True, holds_up_others=True):
    return SimpleNamespace(name=name, queues=queues, holds_up_others=holds_up_others)


A, B = turn("a"), turn("b")
BROKEN = turn("broken", queues=False)
DOWN = turn("down", queues=False, holds_up_others=False)


@pytest.mark.parametrize(
    ("begun", "waiting", "names"),
    [
        pytest.param([], [A, B], ["a"], id="one at a time"),
        pytest.param([A], [B], [], id="not while another is out"),
        pytest.param([A], [B, BROKEN], ["broken"], id="a node that serves nobody does not wait"),
        pytest.param([], [A, BROKEN], ["broken"], id="and goes before one that serves"),
        pytest.param([DOWN], [A, B], ["a"], id="a node that is down holds up no other"),
    ],
)
def test_the_next_turns(begun, waiting, names):
    assert [each.name for each in starting(begun, waiting)] == names


def test_a_paused_rollout_takes_no_serving_node():
    assert starting([], [A, DOWN], paused=True) == [DOWN]
