import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tabdae.pipeline import download as module
from tabdae.pipeline.download import download
from tabdae.pipeline.params import Download

BODY = b"a,b\n" + b"1,2\n" * 1000


class Handler(BaseHTTPRequestHandler):
    """Answers each request as the next word of the server's script says."""

    def do_GET(self):
        act = self.server.script.pop(0)
        if act == "stall":
            self.server.over.wait()
            return
        self.send_response(int(act) if act.isdigit() else 200)
        if act != "cut-unannounced":
            self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY if act == "200" else BODY[:100])
        if act == "stall-midway":
            self.server.over.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(module, "sleep", lambda seconds: None)
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.over = threading.Event()
    threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def fetch(*script, body=BODY, timeout=10):
        server.script = list(script)
        url = f"http://127.0.0.1:{server.server_port}/files/survey.csv?version=2"
        sha256 = hashlib.sha256(body).hexdigest()
        source = Download(path="unused", url=url, sha256=sha256, retries=2, timeout=timeout)
        return download(source, tmp_path)

    yield fetch
    server.over.set()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("fault", ["503", "429", "cut", "cut-unannounced"])
def test_a_passing_fault_is_retried(fetch, tmp_path, fault):
    assert fetch(fault, fault, "200").read_bytes() == BODY
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]


def test_a_stalled_server_is_timed_out(fetch):
    assert fetch("stall", "stall-midway", "200", timeout=0.5).read_bytes() == BODY


def test_a_lasting_fault_gives_up_and_keeps_the_earlier_file(fetch, tmp_path):
    (tmp_path / "table.csv").write_text("earlier")
    with pytest.raises(OSError, match=r"download\.url .* each of 3 tries"):
        fetch("cut", "cut", "cut", "200")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_refusal_is_not_retried(fetch):
    with pytest.raises(OSError, match="refused: 404"):
        fetch("404", "200")


def test_other_bytes_are_never_kept(fetch, tmp_path):
    with pytest.raises(OSError, match=rf"download\.sha256.*{hashlib.sha256(BODY).hexdigest()}"):
        fetch("200", "200", "200", body=b"another table")
    assert not list(tmp_path.iterdir())


def test_the_bundled_copy_is_uci_s_and_replaces_another_table(tmp_path):
    (tmp_path / "table.xlsx").touch()
    bundled = Path(__file__).parents[2] / "data/bundled/abalone.data"
    table = download(Download(path=bundled), tmp_path)
    assert list(tmp_path.iterdir()) == [table]
    assert hashlib.sha256(table.read_bytes()).hexdigest() == (
        "de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f"
    )
