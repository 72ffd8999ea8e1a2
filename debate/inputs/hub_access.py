"""Reaching a dataset on the Hugging Face Hub, with errors that say what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import HfApi, errors
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]  # exported lazily

from debate.errors import DebateError

_SIGN_IN = "sign in with `hf auth login`, or set HF_TOKEN"
_TIMEOUT_SECONDS = 30


@contextmanager
def hub_errors(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError:
        raise DebateError(f"{repo!r} is not a Hub dataset id, which reads owner/name.") from None
    except errors.GatedRepoError:
        raise DebateError(
            f"The dataset {repo} is gated. Ask for access on its Hub page, then {_SIGN_IN}."
        ) from None
    except errors.RepositoryNotFoundError:
        raise DebateError(
            f"There is no file, folder or Hub dataset called {repo}. If it is private, {_SIGN_IN}."
        ) from None
    except errors.RevisionNotFoundError:
        raise DebateError(f"The dataset {repo} has no such revision.") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        advice = f"Check your token's rights: {_SIGN_IN}" if status in (401, 403) else "Try again"
        said = f" ({error.server_message.strip()[:300]})" if error.server_message else ""
        raise DebateError(f"The Hub answered {status} for {repo}{said}. {advice}.") from None
    except (httpx.HTTPError, errors.LocalEntryNotFoundError, ConnectionError) as error:
        # A failed transfer may quote a signed address.
        cause = re.sub(r"\?\S+", "", str(error)).rstrip(".") or type(error).__name__
        raise DebateError(f"Cannot reach the Hub for {repo}: {cause}.") from None


def dataset_commit(repo: str, revision: str | None, *, max_bytes: int) -> str:
    """The commit that `revision` names now, if its files are small enough to download."""
    with hub_errors(repo):
        info = HfApi().dataset_info(
            repo, revision=revision, files_metadata=True, timeout=_TIMEOUT_SECONDS
        )
    if sum(file.size or 0 for file in info.siblings or ()) > max_bytes:
        raise DebateError(f"The dataset {repo} is over {max_bytes / 1e6:,.0f} MB, the limit here.")
    return str(info.sha)
