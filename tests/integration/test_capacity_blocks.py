"""A pool in a Capacity Block, from the lab's EC2 to the terminal and both reports."""

from datetime import UTC, datetime, timedelta

from lab.standins.ec2 import Ec2
from tests.integration.openshift import NO_AWS, pool
from tests.unit.test_report_overview import figures

BLOCK = "cr-0123456789abcdef0"


def test_a_run_that_changes_nothing_still_says_when_the_block_ends(start_cluster):
    cluster = start_cluster("openshift-aws")
    variables = pool(instance_type="p5.4xlarge", zones=["us-east-2a"], reservation=BLOCK, aws={"capacity_block": True})
    variables["gpuready_pools"]["infer"]["price"] = 4.5
    page = cluster.folder / "out/lab/report.html"

    def ends_in(**left):
        end = (datetime.now(UTC) + timedelta(**left)).replace(second=0, microsecond=0)
        cluster.lab.standin(Ec2).reserve(BLOCK, "p5.4xlarge", "us-east-2a", block=True, end=end)
        return end

    end = ends_in(days=3)
    first = cluster.run(variables).verified()
    assert datetime.fromisoformat(first.report["pools"][0]["reserved_until"]) == end
    assert all(f"{end:%Y-%m-%d %H:%M} UTC" in text for text in (first.output, page.read_text()))
    assert not [id for id in first.ids("warning") if id.startswith("capacity-block")]

    assert figures(page.read_text()) == ["1", "0", "1", "4.50 USD", "4.50 USD"]

    cluster.start_gpu_pod("job", cluster.nodes("infer")[0]["metadata"]["name"])
    terminating = ends_in(hours=5) - timedelta(minutes=30)
    again = cluster.run(variables).verified()
    assert again.writes == [] and "capacity-block-ending" in again.ids("warning")
    said = f"EC2 starts to terminate its instances at {terminating:%Y-%m-%d %H:%M} UTC"
    assert said in again.output and said in page.read_text()
    assert figures(page.read_text()) == ["1", "1", "0", "4.50 USD", "0.00 USD"]

    blind = cluster.run(variables, env=NO_AWS).verified()
    assert blind.report["pools"][0]["reserved_until"] is None
    assert f"The end of Capacity Block {BLOCK} could not be read: there are no AWS credentials." in blind.output

    small = pool("small", aws={"efa": True})["gpuready_pools"]
    cluster.run({"gpuready_pools": variables["gpuready_pools"] | small}).refused("g6e.2xlarge has no EFA")
