"""The lab's prices, reservations' dates and shortages, as boto3 and a Machine meet them."""

import json
import xml.etree.ElementTree as ET
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ReadTimeoutError
from botocore.validate import validate_parameters

from lab.objects import dig, name_of
from lab.standins.ec2 import Ec2, Ec2Error
from lab.standins.ec2_endpoint import NONSENSE, AwsEndpoint
from lab.standins.machine_api import MACHINE, MACHINE_SET, NAMESPACE
from lab.witness import Witness
from tests.integration import lab_by_hand as hand
from tests.integration.lab_by_hand import until

TYPE, ZONE = "g6e.2xlarge", "us-east-2a"
PLAIN = {
    "regionCode": "us-east-2",
    "instanceType": TYPE,
    "operatingSystem": "Linux",
    "preInstalledSw": "NA",
    "capacitystatus": "Used",
    "marketoption": "OnDemand",
    "tenancy": "Shared",
    "productFamily": "Compute Instance",
}


class Account:
    """The AWS stand-ins with no cluster. Its clients keep every answer, as sent and as botocore read it."""

    def __init__(self):
        self.lab = SimpleNamespace(kube=None, faults=set(), env={})
        self.ec2 = Ec2(self.lab, "us-east-2")
        self.endpoint = AwsEndpoint(self.lab, self.ec2)
        self.answers = []

    def client(self, service, region="us-east-2", timeout=60):
        keys = {"aws_access_key_id": "lab", "aws_secret_access_key": "lab"}
        config = Config(retries={"total_max_attempts": 1}, read_timeout=timeout, proxies={})
        client = boto3.client(service, region, endpoint_url=self.lab.env["AWS_ENDPOINT_URL"], config=config, **keys)
        client.meta.events.register("after-call", lambda **call: self.answers.append(call))
        return client

    def products(self, timeout=60, **fields):
        filters = [{"Type": "TERM_MATCH", "Field": k, "Value": v} for k, v in (PLAIN | fields).items() if v]
        paginator = self.client("pricing", "ap-south-1", timeout).get_paginator("get_products")
        pages = paginator.paginate(ServiceCode="AmazonEC2", Filters=filters)
        return [json.loads(text) for page in pages for text in page["PriceList"]]

    def prices(self, **fields):
        terms = [term for product in self.products(**fields) for term in product["terms"]["OnDemand"].values()]
        return [float(rate["pricePerUnit"]["USD"]) for term in terms for rate in term["priceDimensions"].values()]

    def spot(self, timeout=60, **request):
        request = {"InstanceTypes": [TYPE], "ProductDescriptions": ["Linux/UNIX"], **request}
        paginator = self.client("ec2", timeout=timeout).get_paginator("describe_spot_price_history")
        return paginator.paginate(**request).build_full_result()["SpotPriceHistory"]

    def launch(self, zone=ZONE, instance_type=TYPE, **provider):
        value = {"instanceType": instance_type, "placement": {"availabilityZone": zone}, **provider}
        try:
            self.ec2.launch({"metadata": {"name": "m", "uid": "m"}, "spec": {"providerSpec": {"value": value}}})
        except Ec2Error as error:
            return f"{error.status} {error.code}: {error}"
        return ""


@pytest.fixture
def account():
    account = Account()
    yield account
    account.endpoint.close()


def unknown_elements(element, shape):
    """What the XML has that the model lacks, and that botocore would drop without a word."""
    if shape.type_name == "list":
        return [name for item in element for name in unknown_elements(item, shape.member)]
    members = {each.serialization["name"]: each for each in getattr(shape, "members", {}).values()}
    inner = [name for child in element if child.tag in members for name in unknown_elements(child, members[child.tag])]
    wrong_word = [element.text] if getattr(shape, "enum", None) and element.text not in shape.enum else []
    return [child.tag for child in element if child.tag not in members] + inner + wrong_word


def test_answers_fit_botocores_models(account):
    account.ec2.reserve("cr-1", "p5.48xlarge", ZONE, block=True)
    account.ec2.reserve("cr-2", TYPE, ZONE)
    assert len(account.products(instanceType="", regionCode="us-east-1", tenancy="Dedicated", preInstalledSw="")) > 100
    assert account.spot(PaginationConfig={"PageSize": 5}) == account.spot() != []
    assert len(account.client("ec2").describe_capacity_reservations()["CapacityReservations"]) == 2
    for call in account.answers:
        shape, body = call["model"].output_shape, call["http_response"].content
        if call["model"].name == "GetProducts":
            validate_parameters(json.loads(body), shape)
        else:
            assert unknown_elements(ET.fromstring(body), shape) == []
    assert account.endpoint.price_requests() == len(account.answers) - 1 > 5

    pricing = account.client("pricing", "us-east-1")
    with pytest.raises(pricing.exceptions.InvalidNextTokenException):
        pricing.get_products(ServiceCode="AmazonEC2", NextToken="stale")
    with pytest.raises(pricing.exceptions.InvalidParameterException):
        pricing.get_products(ServiceCode="AmazonEC2", FormatVersion="aws_v2")


def test_only_all_the_filters_give_one_price(account):
    assert account.prices() == [2.24208]
    for field in ("regionCode", "operatingSystem", "preInstalledSw", "capacitystatus", "tenancy"):
        assert account.prices(**{field: ""})[0] != 2.24208, field
    assert account.prices(instanceType="p5.48xlarge", marketoption="") == [0, 55.04]
    assert account.prices(instanceType="p5e.48xlarge") == account.prices(instanceType="g4dn.metal") == []
    metal = {"instanceType": "g4dn.metal", "tenancy": "Dedicated", "productFamily": "Compute Instance (bare metal)"}
    assert account.prices(**metal) == [7.824]
    assert account.prices(noSuchField="x") == []
    account.ec2.prices.set_on_demand(TYPE, 3.5)
    assert (account.prices(), account.prices(regionCode="us-east-1")) == ([3.5], [2.24208])


def test_spot_prices_differ_by_zone_and_move(account):
    def current():
        return [(each["AvailabilityZone"], float(each["SpotPrice"])) for each in account.spot(StartTime=soon)]

    soon = datetime.now(UTC) + timedelta(minutes=10)
    before = dict(current())
    assert len(set(before.values())) == len(current()) == 3
    assert all(0.5 < price < 2 for price in before.values())
    times = [each["Timestamp"] for each in account.spot(AvailabilityZone=ZONE)]
    assert times == sorted(set(times), reverse=True)
    assert len(times) == 4
    account.ec2.prices.set_spot(TYPE, ZONE, 2.1)
    assert dict(current()) == before | {ZONE: 2.1}
    assert account.launch(spotMarketOptions={"maxPrice": "2"}).startswith("400 SpotMaxPriceTooLow")
    assert account.launch(spotMarketOptions={"maxPrice": "2.2"}) == ""


def test_pricing_faults_hit_both_kinds_of_price(account):
    def usable(read):
        try:
            prices = read()
        except Exception:  # botocore raises whatever its parser meets
            return False
        return bool(prices) and all(0 < price < float("inf") for price in prices)

    def spot_prices():
        return [float(each["SpotPrice"]) for each in account.spot()]

    for ask, code in ((account.products, "AccessDeniedException"), (account.spot, "UnauthorizedOperation")):
        account.lab.faults = {"pricing-denied"}
        with pytest.raises(ClientError, match=code):
            ask()
        account.lab.faults = {"pricing-slow"}
        with pytest.raises(ReadTimeoutError):
            ask(timeout=0.3)
    account.lab.faults = {"pricing-nonsense"}
    for kind in NONSENSE:
        account.endpoint.nonsense = (kind,)
        assert (usable(account.prices), usable(spot_prices)) == (False, False), kind
    account.lab.faults = set()
    assert (usable(account.prices), usable(spot_prices)) == (True, True)


def test_a_reservation_follows_its_dates(account):
    now, hour = datetime.now(UTC).replace(microsecond=0), timedelta(hours=1)
    for start, end, state in ((-9, 5, "active"), (-9, -1, "expired"), (1, 25, "scheduled")):
        dates = {"start": now + start * hour, "end": now + end * hour}
        account.ec2.reserve("cr-1", "p5.48xlarge", ZONE, block=True, **dates)
        (found,) = account.client("ec2").describe_capacity_reservations()["CapacityReservations"]
        assert (found["State"], found["StartDate"], found["EndDate"]) == (state, *dates.values())
        assert found["ReservationType"] == "capacity-block"


def test_a_shortage_hits_what_it_names(account):
    account.ec2.sell_out([ZONE, f"us-east-2b/{TYPE}", "spot"])
    assert account.launch().endswith("or choosing us-east-2b, us-east-2c.")
    assert account.launch("us-east-2b").endswith("or choosing us-east-2a, us-east-2c.")
    assert "500 InsufficientInstanceCapacity: There is no Spot" in account.launch("us-east-2c", spotMarketOptions={})
    assert account.launch("us-east-2c") == account.launch("us-east-2b", "g6e.4xlarge") == ""
    assert account.launch(ZONE, "m6i.xlarge") == ""
    assert [bool(each.refusal) for each in account.ec2.launches] == [True, True, True, False, False]
    for wrong in (ZONE, ["us-east-1a"], ["spot/on-demand"], [f"{ZONE}/g6e"], [""], [{}]):
        with pytest.raises(ValueError, match="sold_out"):
            account.ec2.sell_out(wrong)


@pytest.mark.slow
def test_a_machine_waits_out_a_shortage_and_fails_where_unsupported(start_lab):
    lab = start_lab("openshift-aws", kind="rosa", sold_out=[ZONE])
    ec2, witness = lab.standin(Ec2), Witness(lab)
    ec2.unsupported.add(f"{ZONE}/g5.xlarge")
    hand.machine_set(lab, "never", "g5.xlarge")
    hand.machine_set(lab, "gpu", TYPE, tags=[{"name": "team", "value": "ml"}, {"name": "Name", "value": "mine"}])
    until(lambda: sum(each.refusal == "InsufficientInstanceCapacity" for each in ec2.launches) > 2)
    (first,) = (machine for machine in lab.api.items(*MACHINE, NAMESPACE) if name_of(machine).startswith("gpu-"))
    assert first["status"]["phase"] == "Provisioning"
    assert "or choosing us-east-2b" in first["status"]["providerStatus"]["conditions"][0]["message"]
    failed = until(lambda: [m for m in hand.machines(lab, "never") if dig(m, "status", "phase") == "Failed"])
    assert "is not supported in your requested Availability Zone" in failed[0]["status"]["errorMessage"]

    ec2.sell_out([])
    until(lambda: hand.nodes(lab, "gpu"))
    assert ec2.instances[first["metadata"]["uid"]].tags == {
        "Name": name_of(first),
        "kubernetes.io/cluster/lab-x7k2p": "owned",
        "red-hat-clustertype": "rosa",
        "red-hat-managed": "true",
        "team": "ml",
    }
    of_set = {"machine.openshift.io/cluster-api-machineset": "gpu"}
    assert witness.most_machines(of_set) == 1
    lab.faults.add("terminate-fails")
    lab.api.delete(first)
    until(lambda: len(hand.machines(lab, "gpu")) == 2)
    lab.faults.clear()
    lab.api.patch(lab.api.get(*MACHINE_SET, "gpu", NAMESPACE), {"spec": {"replicas": 0}})
    until(lambda: not hand.machines(lab, "gpu"))
    assert witness.most_machines(of_set) == 2
