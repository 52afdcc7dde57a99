"""A team's queue on GKE, where the pool's flavor has a topology."""

import pytest

from tests.integration.gke_site import Project
from tests.integration.teams_support import GPU, hard, names, node_of, submit


@pytest.mark.slow
def test_a_team_queues_beside_the_pools_own_queue(start_cluster):
    project = Project(start_cluster)
    variables = project.a3() | {"gpuready_teams": {"red": {"quota": {"a3-high": 8}, "queue": True}}}
    assert project.run(variables).verified().finding("queue-ready")["object"] == "team red"
    assert hard(project.cluster, "red") == {GPU: 8}
    assert names(project.cluster, "ClusterQueue") == ["a3-high", "gpuready-red"]
    assert project.run(variables).verified().writes == []


@pytest.mark.slow
def test_an_ordinary_job_is_admitted_where_only_some_of_a_teams_pools_have_a_topology(start_cluster):
    project = Project(start_cluster)
    variables = project.a3() | {"gpuready_teams": {"red": {"quota": {"a3-high": 8, "l4": 1}, "queue": True}}}
    variables["gpuready_pools"]["l4"] = {"instance_type": "g2-standard-8"}
    variables["gpuready_max_gpus"] = 17
    project.run(variables).verified()
    submit(project.cluster, "red", "train", {GPU: 8})
    assert "a3-high" in node_of(project.cluster, "red", "train")
    assert project.run(variables).verified().writes == []
