"""A loopback stand-in for the Hugging Face Hub, which the real client libraries talk to.

A test module imports the `hub` fixture from here.
"""

import base64
import hashlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/([\w-]+)(?:/([^/]+)(?:/(.+))?)?)?/?")
_FILE = re.compile(r"/datasets/([^/]+/[^/]+)/(resolve)/([^/]+)/(.+)")


@dataclass
class Repository:
    private: bool = False
    gated: bool = False
    commits: dict[str, dict[str, bytes]] = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[_sha(repr((len(self.commits), files)).encode())] = files
        return self.head


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.faults = {}
        """A status to answer with, or "drop", for any path that holds the key."""

    def add(self, name, files=(), **settings):
        self.repos[name] = Repository(**settings)
        self.repos[name].commit({".gitattributes": b"", **dict(files)})
        return self.repos[name]


def _sha(content):
    return hashlib.sha1(content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def route(self):
        path = unquote(urlsplit(self.path).path)
        size = int(self.headers.get("Content-Length", 0))
        fault = next((fault for key, fault in self.server.faults.items() if key in path), None)
        self.body = self.rfile.read(size // 2 if fault == "drop" else size)
        if fault:
            return None if fault == "drop" else self.send({"error": "planted fault"}, fault)
        if path == "/api/validate-yaml":
            return self.send({})
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        if not (found := _API.fullmatch(path) or _FILE.fullmatch(path)):
            return self.send({}, 404)
        self.name, action, revision, inner = found.groups()
        if not (repo := self.server.repos.get(self.name)):
            return self.refuse(404, "RepoNotFound")
        self.repo, self.sha = repo, repo.head if revision in (None, "main") else revision
        if self.sha not in repo.commits:
            return self.refuse(404, "RevisionNotFound")
        self.files = repo.commits[self.sha]
        return getattr(self, f"on_{(action or 'revision').replace('-', '_')}")(inner or "")

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self, asked):
        name = f"{asked['organization']}/{asked['name']}"
        if name in self.server.repos:
            return self.send({"error": "exists"}, 409)
        self.server.add(name, private=asked.get("visibility") == "private")
        return self.send({"url": f"{self.server.url}/datasets/{name}"})

    def on_revision(self, _):
        siblings = [{"rfilename": name, "size": len(data)} for name, data in self.files.items()]
        info = {"id": self.name, "sha": self.sha, "private": self.repo.private}
        self.send(info | {"siblings": siblings})

    def on_settings(self, _):
        self.repo.private = json.loads(self.body)["visibility"] == "private"
        self.send({})

    def on_preupload(self, _):
        plain = {"uploadMode": "regular", "shouldIgnore": False}
        self.send({"files": [{"path": f["path"], **plain} for f in json.loads(self.body)["files"]]})

    def on_commit(self, _):
        files = dict(self.files)
        for line in map(json.loads, self.body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "deletedFile":
                del files[value["path"]]
            elif value.get("parentCommit", self.sha) != self.sha:
                return self.send({"error": "A commit has happened since."}, 412)
        sha = self.repo.commit(files)
        url = f"{self.server.url}/datasets/{self.name}/commit/{sha}"
        return self.send({"commitUrl": url, "commitOid": sha})

    def on_resolve(self, name):
        if self.repo.gated:
            return self.refuse(403, "GatedRepo")
        if name not in self.files:
            return self.refuse(404, "EntryNotFound")
        return self.send(self.files[name], ETag=f'"{_sha(self.files[name])}"')

    def on_tree(self, folder):
        prefix = f"{folder}/" if folder else ""
        inside = [entry for entry in self.entries() if entry["path"].startswith(prefix)]
        if "recursive=true" not in self.path.lower():
            inside = [entry for entry in inside if "/" not in entry["path"][len(prefix) :]]
        return self.send(inside) if inside else self.refuse(404, "EntryNotFound")

    def on_paths_info(self, _):
        asked = re.findall(r"paths=([^&]+)", unquote(self.body.decode()))
        self.send([entry for entry in self.entries() if entry["path"] in asked])

    def entries(self):
        folders = {name.rpartition("/")[0] for name in self.files} - {""}
        return [{"type": "directory", "path": name, "oid": "0"} for name in folders] + [
            {"type": "file", "path": name, "size": len(data), "oid": _sha(data)}
            for name, data in self.files.items()
        ]

    def refuse(self, status, code):
        self.send({"error": code}, status, **{"X-Error-Code": code})

    def send(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        headers |= {"Content-Length": len(body), "X-Repo-Commit": getattr(self, "sha", "")}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Both libraries read the environment on import, so their settings are patched instead."""
    import datasets.config
    from huggingface_hub import HfFileSystem, constants, hf_api

    server = Hub()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for owner, name, value in [
        (constants, "ENDPOINT", server.url),
        (constants, "HUGGINGFACE_CO_URL_TEMPLATE", _url_template(server.url)),
        (constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache")),
        (constants, "HF_HUB_OFFLINE", False),
        (constants, "HF_HUB_DISABLE_TELEMETRY", True),
        (hf_api.api, "endpoint", server.url),
        (datasets.config, "HF_ENDPOINT", server.url),
        (datasets.config, "HF_HUB_OFFLINE", False),
        (datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False),
        (datasets.config, "USE_PARQUET_EXPORT", False),
        (datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets-cache"),
        (datasets.config, "DOWNLOADED_DATASETS_PATH", tmp_path / "datasets-downloads"),
        (socket, "getaddrinfo", _loopback_only(socket.getaddrinfo)),
    ]:
        monkeypatch.setattr(owner, name, value)
    monkeypatch.setenv("HF_TOKEN", "hf_stand_in_token")
    yield server
    HfFileSystem.clear_instance_cache()
    server.shutdown()
    server.server_close()


def _url_template(url):
    return url + "/{repo_id}/resolve/{revision}/{filename}"


def _loopback_only(look_up):
    def guarded(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a library tried to reach {host} rather than the stand-in")
        return look_up(host, *rest, **options)

    return guarded
