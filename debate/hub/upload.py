"""Publishing an export to the Hub, in one commit."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, errors

from debate.errors import DebateError
from debate.hub.dataset import Draft, Export, draft_export
from debate.hub.download import download_index
from debate.hub.index import INDEX, Index, write_index
from debate.inputs.hub_access import hub_errors
from debate.store.database import require_run

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Repository:
    private: bool
    commit: str | None
    files: frozenset[str]
    index: Index | None

    @property
    def ours(self) -> frozenset[str]:
        return self.files & {INDEX, *self.index.files} if self.index else frozenset()

    @property
    def foreign(self) -> frozenset[str]:
        return self.files - self.ours - {".gitattributes"}


def publish_run(
    run: Path, repo: str, exclude: Collection[str], rename: Mapping[str, str], *, public: bool
) -> Export:
    require_run(run)
    if repo.count("/") != 1:
        raise DebateError(f"{repo!r} is not a Hub dataset id, which reads owner/name.")
    api = HfApi()
    # Asked twice: a refusal should come at once, and the answer may change while we draw.
    _inspect(api, repo, public=public)
    with draft_export(run, exclude, rename) as draft, hub_errors(repo):
        found = _inspect(api, repo, public=public)
        stale: list[str] = []
        if found is None:
            api.create_repo(repo, repo_type="dataset", private=not public)
        else:
            _check_update(found, draft, repo, public=public)
            stale = sorted(found.ours - {file.path for file in draft.files})
        additions = [CommitOperationAdd(f.path, draft.folder / f.path) for f in draft.files]
        api.create_commit(
            repo,
            [*additions, *map(CommitOperationDelete, stale)],
            commit_message="Publish a Debate League run",
            repo_type="dataset",
            parent_commit=found.commit if found else None,
        )
        if found and found.private and public:
            api.update_repo_settings(repo, repo_type="dataset", private=False)
        return draft.sent_to(f"{api.endpoint}/datasets/{repo}")


def _inspect(api: HfApi, repo: str, *, public: bool) -> _Repository | None:
    with hub_errors(repo):
        try:
            info = api.dataset_info(repo, timeout=30)
        except errors.HfHubHTTPError as error:
            if (
                isinstance(error, errors.RepositoryNotFoundError)
                or error.response.status_code == 404
            ):
                return None
            raise
    if not info.private and not public:
        raise DebateError(
            f"{repo} exists and is public, so nothing was uploaded. Add --public to publish "
            "there, or choose another name."
        )
    files = frozenset(file.rfilename for file in info.siblings or ())
    index = download_index(repo, info.sha) if INDEX in files else None
    return _Repository(bool(info.private), info.sha, files, index)


def _check_update(found: _Repository, draft: Draft, repo: str, *, public: bool) -> None:
    if clashes := sorted(found.foreign & draft.index.files.keys()):
        raise DebateError(
            f"{repo} has a {clashes[0]} that Debate League did not write, so nothing was "
            "uploaded. Delete that file on the Hub, or choose another name."
        )
    dropped = found.index is not None and bool(_models(found.index) - _models(draft.index))
    history_has_more = dropped or (found.index is not None and found.index.history_has_more)
    if found.private and public and (history_has_more or found.foreign):
        held = "other files" if found.foreign else "models that this export leaves out"
        raise DebateError(
            f"{repo} is private, and it or its history holds {held}, so nothing was uploaded. "
            "Publish under a new name, or make it public yourself on the Hub."
        )
    if dropped:
        logger.warning("Earlier commits of %s still hold the models that are now left out.", repo)
    write_index(draft.folder, draft.index.model_copy(update={"history_has_more": history_has_more}))


def _models(index: Index) -> set[tuple[str, str, str]]:
    entrants = index.manifest.contestants + index.manifest.judges
    return {(entrant.name, entrant.model, entrant.fingerprint) for entrant in entrants}
