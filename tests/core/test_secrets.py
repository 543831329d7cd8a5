import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.secrets import find_secret, redact, strip_private

# Joined at run time, so that scanners do not take this file for a leak.
NOISE = "q7Zp2Lk9Xw4Rt8Vb1Nm6Hs3Jd5Fg0CyAeUoI"
SECRETS = [
    ("use {} to push", "ghp_" + NOISE),
    ("{}", "github_pat_11AB_" + NOISE),
    ("id {} leaked", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("aws_secret_access_key = {}", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYzz12345678"),
    ("key `{}`", "sk-ant-" + "api03-" + NOISE),
    ("{}.", "sk-" + NOISE),
    ("STRIPE={}", "sk_live_" + NOISE),
    ("{}", "xoxb-" + "1234567890-" + NOISE),
    ("{}", "AIza" + NOISE[:35]),
    ("{}", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + NOISE),
    ("postgres://app:{}@db/prod", "s3cr3t-pw"),
    ("redis://:{}@cache", "opensesame"),
    ("curl -u deploy:{} localhost", "Tr0ub4dor"),
    ("Authorization: Bearer {}", NOISE),
    ("Authorization: Basic {}", "ZGVwbG95OlRyMHViNGRvcg=="),
    ("DB_PASSWORD={}", "correcthorse"),
    ("DB_PASS={}\nPORT=1", "pa55word!"),
    ('password = "{}"', "correcthorse"),
    ('{{"api_key": "{}"}}', "9f8e7d6c5b4a39281706"),
    ("the staging password is {}, by the way", "hunter2"),
    ("mysql --password {} app", "Tr0ub4dor"),
    ("export SERVICE_TOKEN={}", NOISE),
    ("SIGNING_KEY={}", NOISE),
    ("token: {} expires", NOISE * 20),
    ("mysql -u root -p{} app", "Tr0ub4dor"),
    ("docker login -u me -p {} host", "Tr0ub4dor"),
    ("postgres://app:{}@db/prod", "p@ss123word"),
    ("https://{}@git.example.org/a", NOISE),
    ("https://example.org/c?sv=2&sig={}&a=b", NOISE),
    ("<password>{}</password>", "Tr0ub4dor"),
    ("**Password:** {}", "Tr0ub4dor"),
    ("the password for the admin user is {} now", "Tr0ub4dor"),
    ("I changed the password to {}", "Tr0ub4dor"),
    ("CREATE USER a WITH PASSWORD '{}'", "opensesame"),
    ("environ['API_KEY'] = '{}'", NOISE),
    ("SECRET_KEY = '{}'", "insecure-a(b$c9x!k2#m@z8&qwe rty7"),
    ("DB_PASSWORD={} make", "Tr0ub4d;or&x"),
    ('"auth": "{}"', NOISE),
    ("{}", "lin_api_" + NOISE),
    ("İİ mật khẩu password: {}", "Tr0ub4dor"),
    ('DB_PASSWORD="{}"', "Fa(ke{0};pass1"),
    ("JWT_SECRET={}", "supersecret"),
    ("aws_secret_access_key = {}", "/" + NOISE),
    ("password: {}", "maplehorsebattery"),
    ("define('DB_PASSWORD', '{}');", "Tr0ub4dor"),
    ('os.getenv("DB_PASSWORD", "{}")', "opensesame"),
    ("ENV DB_PASSWORD {}", "Tr0ub4dor"),
    ('{{ user: "me", pass: "{}" }}', "Tr0ub4dor"),
    ("Server=db;Password={};Encrypt=true", "Tr0ub4dor"),
    ("- name: DB_PASSWORD\n  value: {}", "Tr0ub4dor"),
    ("env.DB_PASSWORD || '{}'", "opensesame"),
    ("CREATE USER a IDENTIFIED BY '{}';", "opensesame"),
    ("{} and on", "-----BEGIN RSA PRIVATE " + f"KEY-----\n{NOISE}\n-----END RSA PRIVATE KEY-----"),
    ("{}", "-----BEGIN OPENSSH PRIVATE " + f"KEY-----\n{NOISE}\n{NOISE}"),
]
TALK = [
    "never log the password",
    "send the password to OAuth2 providers, and add the secret to k8s-prod-eu1",
    'existingSecret: "postgres-auth" and CACHE_KEY=user-profile-v2-by-tenant-id',
    "curl localhost; docker run -u app:app image; mkdir -p build2024; mysql -u root -p app",
    "auth: oauth2-proxy, and the key for each row is tenant42",
    "auth.py::check_v2 and the credentials for staging are in vault2",
    "The token is refreshed every 15 minutes; the secret is rotated monthly",
    "password = os.environ['DB_PASSWORD']",
    "password: required",
    "The password is argon2-hashed, and the password is 12-characters long",
    "token = self.auth_token_v2",
    "token=get_token(user)",
    "API_KEY=${API_KEY} and TOKEN=<your token> and SECRET=changeme",
    'api_key_env: "OPENAI_API_KEY", password: "DB_PASSWORD"',
    "max_tokens=4096 and token_ttl: 3600s",
    "cache key: tenant-42-orders-2026",
    "idempotency_key=9f8e7d6c5b4a39281706",
    "postgres://user:password@localhost:5432/db and http://localhost:8080/a@b",
    "the task-scheduling-and-retry-policy uses sk-learn-compatible-estimators",
    "commit 3f2a9c1d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a39 bypass=enabled2024",
    "Authorization: Bearer $TOKEN",
    "src/auth/token.py::refresh_token and src/auth/password.py:L10-L20 and docs/a.md#Password:L10-L20",
    'Pin "next-auth": "5.0.0-beta.25" in package.json',
    "The token is base64url-encoded",
    'Return {"password": "Invalid password"} on failure',
    'Keep render_pass = "shadow" first, and pass utf8mb4 to the driver',
    'RESET_PASSWORD = "reset_password" names the route',
    'Mask ["password", "username"] and set password_file: /run/secrets/db1',
    "A file that starts with -----BEGIN PRIVATE KEY----- is never committed",
    "private_key: Ed25519PrivateKey, password = hash_password(raw2)",
    "tokens starting with ghp_ or sk_live_ must not be committed",
]


@pytest.mark.parametrize(("frame", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_is_found_and_only_it_is_removed(frame, secret):
    text = frame.format(secret)
    assert find_secret(text)
    assert find_secret(json.dumps("line\n" + text))
    assert redact(text) == frame.format("[redacted]")
    assert find_secret(redact(text)) is None


@pytest.mark.fault("Secrets")
@pytest.mark.parametrize("text", TALK)
def test_talk_about_secrets_is_accepted(text):
    assert find_secret(text) is None
    assert redact(text) == text


@given(st.lists(st.sampled_from([f.format(s) for f, s in SECRETS] + TALK) | st.text(max_size=9)))
def test_nothing_is_left_after_redaction(parts):
    assert find_secret(redact("\n".join(parts))) is None


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\n<private>c</private> d</Private>e", "a e"),
        ("a <private>never closed", "a "),
        ("a private method, x < y", "a private method, x < y"),
    ],
)
def test_private_text_is_dropped(text, left):
    assert strip_private(text) == left
