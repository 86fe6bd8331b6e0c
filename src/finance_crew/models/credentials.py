"""How a request proves who sends it: by a key, or by a cloud's own sign-in."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from typing import Any

from finance_crew.environment import export_dotenv
from finance_crew.errors import UsageError
from finance_crew.models.failures import ModelError, quoted

#: Gives the headers for a request's address and body. It may ask a cloud for a token.
Signer = Callable[[str, bytes], dict[str, str]]


def require_extra(extra: str, module: str, name: str, instead: str | None = None) -> None:
    """Refuse a model unless its extra is installed. `instead` is a key that would do as well."""
    export_dotenv()  # Each extra reads its own settings from os.environ.
    try:
        is_installed = find_spec(module) is not None
    except ModuleNotFoundError:
        is_installed = False
    if not is_installed:
        other_way = f"Set {instead}" if instead else "Check its name"
        raise UsageError(
            f'The model "{name}" needs a client that is not installed. {other_way}, or install '
            f'Finance Crew with the extra "{extra}", as in: pip install ".[{extra}]"'
        )


def with_headers(headers: dict[str, str | None]) -> Signer:
    """Sends those that have a value."""
    return lambda url, body: {name: value for name, value in headers.items() if value}


def bearer(key: str | None) -> dict[str, str | None]:
    return {"Authorization": key and f"Bearer {key}"}


def azure_sign_in(scopes: Sequence[str]) -> Signer:
    """Microsoft Entra ID: a service principal, a managed identity or `az login`."""
    from azure.identity import DefaultAzureCredential, get_bearer_token_provider

    token = cache(lambda: get_bearer_token_provider(DefaultAzureCredential(), *scopes))

    def sign(url: str, body: bytes) -> dict[str, str]:
        with _signing_in("Azure", "Set AZURE_API_KEY, or run `az login`."):
            return {"Authorization": f"Bearer {token()()}"}

    return sign


def google_sign_in() -> Signer:
    """Google's Application Default Credentials."""
    import google.auth
    from google.auth.transport.requests import Request

    @cache
    def credentials() -> Any:
        return google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])[0]

    def sign(url: str, body: bytes) -> dict[str, str]:
        headers: dict[str, str] = {}
        fix = "Set GEMINI_API_KEY, or run `gcloud auth application-default login`."
        with _signing_in("Google Cloud", fix):
            credentials().before_request(Request(), "POST", url, headers)
        return headers

    return sign


def aws_sign_in(region: str) -> Signer:
    """Signature Version 4, with keys from the environment, a profile or a role."""
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.session import Session

    session = Session()

    def sign(url: str, body: bytes) -> dict[str, str]:
        request = AWSRequest("POST", url, data=body)
        fix = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        with _signing_in("AWS", fix):
            found = session.get_credentials()
            SigV4Auth(found and found.get_frozen_credentials(), "bedrock", region).add_auth(request)
        return dict(request.headers)

    return sign


@contextmanager
def _signing_in(cloud: str, fix: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each way of signing in has errors of its own.
        message = f"Could not sign in to {cloud} ({quoted(str(error))}). {fix}"
        raise ModelError(message, is_billed=False) from None
