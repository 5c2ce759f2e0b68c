"""rclone checks S3's signatures. Google's tokens come from a token service on loopback."""

import json

import pytest

from tests.programs import Programs, free_port, listens, wait_for
from tests.storage import log_of, serving
from tests.support import run, write


@pytest.fixture
def private(tmp_path, monkeypatch):
    port = free_port()
    write(tmp_path, {"data/b/run/a b+é.log": log_of("lock")})
    profiles = "[ci]\naws_access_key_id=key\naws_secret_access_key=right\n[old]\naws_access_key_id=key\naws_secret_access_key=wrong\n"
    monkeypatch.setenv("HOME", str(write(tmp_path / "home", {".aws/credentials": profiles})))
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    with Programs() as programs:
        options = (f"--addr=127.0.0.1:{port}", f"--config={tmp_path}/none", "--auth-key=key,right")
        programs.start(tmp_path / "rclone.log", "rclone", "serve", "s3", tmp_path / "data", *options)
        wait_for(lambda: listens(port), "rclone")
        yield


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"AWS_PROFILE": "ci", "AWS_ACCESS_KEY_ID": "", "AWS_SHARED_CREDENTIALS_FILE": ""}, "shop/lock"),
        ({"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "right", "AWS_PROFILE": "", "AWS_REGION": ""}, "shop/lock"),
        ({"AWS_PROFILE": "old"}, "the credentials that AWS_PROFILE names are wrong"),
        ({"AWS_PROFILE": "absent"}, "(absent) could not be found"),
        ({"AWS_ACCESS_KEY_ID": "key"}, "missing: AWS_SECRET_ACCESS_KEY"),
    ],
)  # fmt: skip
def test_s3_requests_are_signed_as_the_environment_says(private, monkeypatch, variables, said):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    done = run("leaders", "s3://b/run")
    assert said in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("status", "grant", "said"),
    [
        (200, {"access_token": "granted", "expires_in": 3600}, "shop/lock"),
        (400, {"error": "invalid_grant", "error_description": "Token expired"}, "Token expired"),
    ],
)
def test_the_key_file_of_githubs_google_action_is_exchanged_for_a_token(tmp_path, monkeypatch, status, grant, said):
    def guard(request):
        if request.command == "POST":
            request.rfile.read(int(request.headers["Content-Length"]))
            return request.answer(status, json.dumps(grant).encode())
        return request.headers["Authorization"] != "Bearer granted" and request.answer(403)

    with serving(monkeypatch) as server:
        server.objects["run/op.log"], server.intercept = log_of("lock"), guard
        key = {
            "type": "external_account",
            "audience": "pool",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"{server.url}/token",
            "credential_source": {"file": str(tmp_path / "identity")},
        }
        write(tmp_path, {"key.json": key, "identity": "job"})
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
        monkeypatch.setenv("NO_GCE_CHECK", "true")
        done = run("leaders", "gs://b/run")
    assert said in done.stdout + done.stderr
