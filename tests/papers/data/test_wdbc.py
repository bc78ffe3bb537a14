import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from varsure.core.errors import InputError
from varsure.papers.data.wdbc import fetch_wdbc, load_wdbc
from varsure.tables.summary import Inspection

BUNDLED = load_breast_cancer()
BODY = "".join(
    ",".join([str(1000 + i), "MB"[benign], *(f"{value:g}" for value in row)]) + "\n"
    for i, (row, benign) in enumerate(zip(BUNDLED.data, BUNDLED.target, strict=True))
).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = BODY.replace(b"17.99", b"17.98") if self.path == "/altered" else BODY
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:5000] if self.path == "/cut" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_the_download_and_the_stated_fallback_give_one_dataset(server, tmp_path, caplog):
    assert fetch_wdbc(f"{server}/good", SHA256, tmp_path / "a") == f"{server}/good"
    assert (tmp_path / "a").read_bytes() == BODY
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        source = fetch_wdbc(f"http://127.0.0.1:{closed.getsockname()[1]}/", SHA256, tmp_path / "b")
    assert "scikit-learn" in source
    assert source in caplog.text
    downloaded, bundled = load_wdbc(tmp_path / "a"), load_wdbc(tmp_path / "b")
    pd.testing.assert_frame_equal(downloaded.features, bundled.features, check_exact=True)
    assert downloaded.reading == bundled.reading
    reading = Inspection(bundled).to_json()
    assert reading["classes"] == {"benign": 357, "malignant": 212}
    assert reading["features"] == list(BUNDLED.feature_names)


@pytest.mark.parametrize("damage", ["altered", "cut"])
def test_a_damaged_download_is_an_error_and_leaves_no_file(damage, server, tmp_path):
    with pytest.raises(InputError, match="The download of"):
        fetch_wdbc(f"{server}/{damage}", SHA256, tmp_path / "wdbc.data")
    assert not list(tmp_path.iterdir())
