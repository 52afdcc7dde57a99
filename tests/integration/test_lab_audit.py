"""The lab's audit log holds only the requests of the present test."""

from lab.api import Api
from tests.harness import eventually


def test_a_watch_from_before_the_log_was_cleared_is_left_out(planes):
    plane = planes.clean("cluster")
    user = Api(plane.url, plane.ca, plane.tokens["admin"])
    watch = user.open("GET", "/api/v1/nodes?watch=1&resourceVersion=0&timeoutSeconds=2")
    plane.clear_audit()
    watch.read()
    eventually(lambda: "ResponseComplete" in (plane.folder / "audit.log").read_text(), 10)
    user.request("GET", "/api/v1/namespaces")
    assert [entry["requestURI"] for entry in eventually(plane.audit)] == ["/api/v1/namespaces"]
