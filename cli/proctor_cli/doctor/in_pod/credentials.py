"""Whether a Pod gets credentials for the store, and of a kind that lasts as long as an attempt may."""

from botocore.credentials import RefreshableCredentials
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from proctor_api.clients.aws_login import lasting_session
from proctor_api.clients.store import Store, StoreSettings
from proctor_api.errors import ProctorError

_REMEDY = (
    "Set store.secretName, or check that the role trusts this cluster and the release's accounts (store.webIdentity "
    "in the chart), and that proxy and networkPolicy.egress let a Pod ask for it"
)


def examine(settings: StoreSettings) -> str:
    if settings.credentials_dir:
        Store(settings)
        return "The store's keys come from a Secret."
    try:
        credentials = lasting_session(settings.region).get_credentials()
        if credentials is None:
            raise ProctorError(f"A Pod has no credentials for the store. {_REMEDY}.")
        is_temporary = bool(credentials.get_frozen_credentials().token)
    except (BotoCoreError, ClientError, OSError, ResponseParserError) as error:
        raise ProctorError(f"A Pod gets no credentials for the store: {str(error).rstrip('.')}. {_REMEDY}.") from None
    if is_temporary and not isinstance(credentials, RefreshableCredentials):
        raise ProctorError(
            "The store's credentials will expire and cannot be renewed, so a long attempt would be lost. "
            "Set store.secretName or store.webIdentity in the chart."
        )
    return f"The store's credentials come by {credentials.method}{', which renews them' * is_temporary}."
