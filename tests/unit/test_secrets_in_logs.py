"""Secrets that a log quotes: by name, by shape, in part, and in lines that are shortened. All are made up."""

import json
import random
import string

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.causes import recognised
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.causes.lines import quote, words_of
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.secrets import Secrets

from tests.unit.saved_cluster import Saved, diagnosed
from tests.unit.test_causes import ROWS, facts_for

KEY = "Zq81LmN0pQ7rTx4"
FORMS = [
    *("Authorization: Bearer @", "Authorization: Basic @==", "Authorization: Token @", "value: 'Bearer @\\n'"),
    *("password=@", "{'api_key': '@'}", '{\\"password\\":\\"@\\"}', "AccountKey=@==;", "api_key=['@']", "DB_PASS=@"),
    *("--api-key @", "['vllm', '--hf-token', '@']", "+ export NGC_API_KEY=@", "AWS_SECRET_ACCESS_KEY: @"),
    *("register --activationkey=@", "--password @", "bad token: password=@", "password='a b @'", '{"auth":"@"}'),
    *("curl -u admin:@ x", "docker login -p @", "pro attach @", "Cookie: session=@"),
    *("hf_@@ is invalid", "provided: sk-proj-@@", "nvapi-@@ rejected", "oc login sha256~@@", "eyJhbGciOiJSUzI1.@.@"),
    *('hf_api_token: Some("@")', "api_key=SecretStr('@')", 'token: Some(Secret(\\"@\\"))', 'password => "@"'),
    *("('Authorization', 'Token @')", "(b'x-api-key', b'@')", '{"name":"API_KEY","value":"@"}', "'Authorization'=>'@'"),
    *("NGC_KEY=@", "SECRET_KEY_BASE=@", "Uid=a;Pwd=@;", "UID=a;PWD=@", "<Password>@</Password>", 'token := "@"'),
    *("PWD=@;UID=sa", "credentials=@", "HF_TOKEN_2=@", "HF_TOKEN\t@", "Incorrect API key provided: @"),
    *("mysql -u root -p@", "https://x/?a=1%26token%3D@%26b", "mc alias set m http://minio admin @"),
    *("wandb login @", "wandb login --relogin @"),
    "-----BEGIN PRIVATE KEY-----\n@\n@\n-----END PRIVATE KEY-----",
]


@pytest.mark.parametrize("line", [*(form.replace("@", KEY) for form in FORMS), f"u:{KEY}@tcp(db:3306)/x"])
def test_a_credential_is_masked_by_its_name_or_shape(line):
    assert KEY not in Secrets().hide(f"failed: {line}")
    for padding in range(360, 400, 7):
        assert KEY[:8] not in Secrets().hide(quote(f"{'x' * padding} {line} {'y ' * 50}"))


@pytest.mark.parametrize(
    "line",
    [
        "failed to fetch oauth token: unexpected status: 401 Unauthorized",
        "invalid username/password: unauthorized: authentication required",
        "TOPOLOGY_KEY=kubernetes.io/hostname PWD=/Work/A1 missing ['token', 'password'], run wandb login first",
        "invalid credentials: unauthorized, credentials=/etc/aws/config, token_1: missing, mysql --port 1 -print",
        "line 3: NGC_API_KEY: unbound variable",
        'secret "ngc-secret" not found, max_tokens=4096, hf_token=None, pad_token=<pad>',
        "cannot get token: ExpiredToken: it has expired. --password is required",
        'Bearer realm="https://nvcr.io/proxy_auth", pod sk-learn-predictor-00001-deployment, hf_hub_download',
    ],
)
def test_what_only_speaks_of_credentials_stays(line):
    assert Secrets().hide(line) == line


def knowing(**container):
    secrets = Secrets()
    secrets.collect_pods([{"metadata": {"name": "p"}, "spec": {"containers": [container]}}])
    return secrets


@pytest.mark.parametrize(
    "container",
    [
        {"command": ["sh", "-c", f"python x.py --dtype bfloat16 --api-key {KEY}"]},
        {"env": [{"name": "CONFIG", "value": json.dumps({"k": KEY, "dtype": "bfloat16"})}]},
        {"env": [{"name": "MY_PASSWORD", "value": f"user: a\nkey {KEY}\n"}]},
    ],
)
def test_a_part_of_a_value_is_masked(container):
    assert knowing(**container).hide(f"bad key {KEY} for bfloat16") == "bad key ******** for bfloat16"


@pytest.mark.parametrize("letters", [string.ascii_letters + string.digits, string.ascii_lowercase, "abcdefgh !:,"])
def test_no_cut_shows_a_piece_of_a_value(letters):
    rng = random.Random(1)
    for size in (40, 450, 900):
        value = "q" + "".join(rng.choices(letters, k=size)) + "q"
        secrets = knowing(env=[{"name": "TOKEN", "value": value}])
        for padding in range(0, 420, 30):
            line = f"Error: {'X' * padding} {value} {'Y' * padding} failed"
            shown = secrets.hide(f"{quote(line)}\n{quote(line, len(line))}")
            assert not any(value[at : at + 12] in shown for at in range(size - 12)), shown


def test_no_row_shows_a_piece_of_a_value_that_ends_its_line():
    value = "q" + "".join(random.Random(1).choices(string.ascii_lowercase, k=300))
    secrets = knowing(env=[{"name": "TOKEN", "value": value}])
    for row in (row for row in ROWS if "(?P<" in row.pattern):
        seen = recognised(f"{row.sample} {value}", (row,), facts_for(row))
        assert not seen or value[:12] not in secrets.hide(f"{seen.message} {seen.next_step}"), row.pattern


def test_a_long_token_leaves_the_words_around_it():
    assert words_of(f"ValueError: cannot use '{KEY * 20}' here") == "ValueError: cannot use '********' here"


def test_a_long_value_reaches_neither_the_console_nor_a_report(tmp_path):
    cluster = Saved()
    cluster.objects["Pod", "train"]["spec"]["containers"][0]["env"] = [{"name": "TOKEN", "value": KEY * 30}]
    cluster.crash("train", "main", f"ValueError: invalid token {KEY * 30}")
    run = diagnosed(cluster.save(tmp_path / "saved"))
    assert "invalid token ********" in run.output
    assert KEY not in run.output + "".join(each.read_text() for each in tmp_path.glob("saved-out/*/report.*"))


def test_a_long_error_keeps_more_than_its_name_and_no_secret():
    words = words_of(f"InductorError: CalledProcessError: Command 'gcc --token={KEY} {'-L/usr/lib ' * 40}' failed")
    assert words.startswith("InductorError: CalledProcessError: Command 'gcc")
    assert KEY not in words
