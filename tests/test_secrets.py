import pytest
from hypothesis import given
from hypothesis import strategies as st

from langchain_slowave.text.secrets import mask_json, mask_secrets

FILLER = "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        *((f"use {prefix}{FILLER} now", FILLER) for prefix in ("sk-", "ghp_", "hf_", "xoxb-")),
        ("id AKIA" + "A1B2" * 4, "A1B2A1B2"),
        ("postgres://app:s3cr@t@db.example/x", "s3cr@t"),
        (f"Authorization: Bearer {FILLER}", FILLER),
        (f"eyJ{FILLER}.{FILLER}.{FILLER}", FILLER),
        ("DB_PASSWORD=opensesame", "opensesame"),
        ('{"api_key": "open sesame"}', "sesame"),
        ("my password is hunter22", "hunter22"),
        (f"-----BEGIN RSA PRIVATE KEY-----\n{FILLER}\n-----END RSA PRIVATE KEY-----", FILLER),
    ],
)
def test_secrets_of_known_shapes_are_masked(text, secret):
    assert secret not in mask_secrets(text)


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong again.",
        "See https://example.com:8080/a@b and task-runner-configuration-file.",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, max_tokens=4096",
        "Call hf_hub_download_with_retries_enabled.",
        "api_key = os.environ['MAPS_KEY']",
        "def check(user: str, password: str) -> bool:",
        "next_token = logits.argmax()",
        "I forgot my password: what should I do?",
        "The file starts with -----BEGIN RSA PRIVATE KEY----- and then it fails to parse.",
        "login(user=name, password=new_password2)",
        "password = getpass.getpass('Password: ')",
        "const token = await fetchToken(v2)",
        "self.api_key = config.api_key",
        "password: SecretStr",
        "DB_PASS=${DB_PASS}",
        'api_key = "<your-api-key>"',
        'password = f"{prefix}{n}"',
        "postgres://user:password@host/db",
        'eos_token = "<|endoftext|>"',
        "if password == confirmation2:",
        "The secret is patience, mostly.",
        "Reset password: click the link in the e-mail.",
        "docker run -u 1000:1000 app",
        "Ich habe mein Passwort: was nun?",
        "The bypass=enabled1 flag and the sort_key=lambda x: x",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask_secrets(text) == text


@given(st.lists(st.sampled_from([f"sk-{FILLER}", "password=abcd1234", "word", "é", ":"])))
def test_masking_twice_is_masking_once(words):
    masked = mask_secrets(" ".join(words))
    assert FILLER not in masked
    assert "abcd1234" not in masked
    assert mask_secrets(masked) == masked


FORMS = [
    "**Password:** {}",
    "**Password**: `{}`",
    "password := {}",
    'password := "{}"',
    'api_key: str = "{}"',
    "DB_PASS={}",
    "export DB_PASS='{}' && run",
    '{{"token": "{}", "ttl": 60}}',
    'os.environ["X_API_KEY"] = "{}"',
    "curl -u ana:{} https://example.com",
    "curl --user 'ana:{}' https://example.com",
    "'password' => '{}',",
    "Server=db;Password={};Database=shop",
    "My password is {}, don't tell.",
    "Mein Passwort: {}",
    "密码：{}",
]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("secret", ["Xk29fhq7Lm", "tr0ub4dor&3x", "P@ss(w0rd)!x", "9f.Ab3kQ7.zz8Y"])
def test_a_labelled_secret_is_masked_whole_and_nothing_else_is(form, secret):
    assert mask_secrets(form.format(secret)) == form.format("[masked]")


def test_a_key_is_masked_up_to_where_it_ends():
    key = f"-----BEGIN PRIVATE KEY-----\n{FILLER}\n{FILLER}"
    assert mask_secrets(f"{key}\nWhy is it refused?") == "[masked]\nWhy is it refused?"


def test_a_value_is_masked_by_its_name_in_json():
    given = {"db_password": "open sesame", "token": "the", "max_tokens": 40, "has_password": True}
    assert mask_json(given) == given | {"db_password": "[masked]"}


@pytest.mark.parametrize(
    "sentence",
    [
        "Mein Passwort ist {}.",
        "Das WLAN-Passwort für das Büro lautet „{}“, danke.",
        "The password for the office wifi is {}",
        "mi contraseña del banco es {}, ¿vale?",
        "Mon mot de passe c'est {} merci",
        "minha senha é {}",
        "la mia password è {}",
        "мой пароль {}",
        "パスワードは{}です。よろしく。",
        "パスワードは「{}」です",
        "我的密码是{}，别告诉别人",
        "비밀번호는 {}입니다",
    ],
)
@pytest.mark.parametrize("secret", ["Sonne!2024x", "kx7Qm2pw"])
def test_a_password_is_masked_in_any_language_and_the_rest_stays(sentence, secret):
    assert mask_secrets(sentence.format(secret)) == sentence.format("[masked]")


@pytest.mark.parametrize(
    "sentence",
    [
        "My card is {}, exp 09/28, CVV {}. Book it.",
        "Karte {} gültig bis 09/28 Prüfziffer {}",
        "tarjeta {}, código de seguridad {}",
        "カード番号は{}、セキュリティコードは{}です",
        "{} 09/28 {}",
    ],
)
@pytest.mark.parametrize(
    "number", ["4111 1111 1111 1111", "5500-0000-0000-0004", "378282246310005", "6011000990139424"]
)
def test_a_card_is_masked_with_its_code(sentence, number):
    assert mask_secrets(sentence.format(number, 737)) == sentence.format("[masked]", "[masked]")


@pytest.mark.parametrize(
    "sentence", ["Meine PIN ist {}.", "暗証番号は{}です", "my pin number is {}"]
)
def test_a_pin_is_masked(sentence):
    assert mask_secrets(sentence.format(4821)) == sentence.format("[masked]")


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111 1111 1111 1112 has shipped, and my card ends in 9082.",
        "It took 0.4111111111111111 seconds at 1735689600000.",
        "Mein Passwort ist abgelaufen.",
        "La clave es practicar cada día.",
        "パスワードは忘れました。",
        "Wire the LED to pin 13, and set pin = 120.",
        "The password for root is stored in vault2.",
    ],
)
def test_numbers_and_talk_of_passwords_are_left_alone(text):
    assert mask_secrets(text) == text
