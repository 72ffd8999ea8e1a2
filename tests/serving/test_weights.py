"""The real Hub client, against a stand-in Hub."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from debate import DebateError
from tests import fake_vllm

FILES = {
    "config.json": b"{}",
    "chat_template.jinja": b"{{ messages }}",
    "model.safetensors": b"weights",
    "consolidated.safetensors": b"the same weights again",
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        name = self.path.rpartition("/")[2]
        if "/open/" not in self.path:
            code = "GatedRepo" if "/gated/" in self.path else "RepoNotFound"
            return self.send(401, b"", {"X-Error-Code": code})
        if "/tree/" in self.path:
            tree = [{"type": "file", "path": n, "size": len(b), "oid": n} for n, b in FILES.items()]
            return self.send(200, json.dumps(tree).encode(), {})
        etag = hashlib.sha1(FILES[name]).hexdigest()
        return self.send(200, FILES[name], {"ETag": etag, "X-Repo-Commit": self.server.commit})

    do_HEAD = do_GET

    def send(self, status, body, headers):
        self.send_response(status)
        for header, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(header, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.paths, hub.commit = [], "a" * 40
        url = f"http://127.0.0.1:{hub.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", url)
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        fake_vllm.install(tmp_path, monkeypatch)
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


def test_gated_and_unknown_models_are_reported_together(hub, server, league):
    with pytest.raises(DebateError, match=r"org/gated is gated.*\n.*org/typo is not a folder"):
        league.play(server.config([{"model": "org/gated"}, {"model": "org/typo"}]))


@pytest.mark.filterwarnings("ignore:Not enough free disk")
def test_too_little_disk_is_found_before_the_download(hub, server, league, monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=3)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(DebateError, match="Make room"):
        league.play(server.config([{"model": "org/open"}, "bo"]))
    assert not any("safetensors" in path for path in hub.paths)


def test_the_commit_is_pinned_so_a_run_resumes_without_the_hub(hub, server, league):
    contestants = [{"model": "org/open"}, "bo"]
    assert league.play(server.config(contestants, count=1)).problems == []
    assert not any("consolidated" in path for path in hub.paths)
    hub.paths, hub.commit = [], "b" * 40
    assert league.play(server.config(contestants, count=2)).calls == 8
    assert hub.paths == []
