import http.server
import threading

import pytest
import yaml

from ocularzoo.zoo.index import find_entry
from ocularzoo.zoo.weights import fetch_weights


@pytest.fixture(scope="session")
def weights_bytes():
    return fetch_weights(find_entry("wnet-drive")).read_bytes()


@pytest.fixture
def write_entry(home):
    """Write a metafile for a copy of wnet-drive, by default in the user's zoo."""

    def write(source, folder=home / "zoo/mine", **changes):
        original = find_entry("wnet-drive")
        row = {
            "name": "mine",
            "task": "segmentation",
            "status": "trained",
            "config": f"package:wnet/{original.config}",
            "classes": original.classes,
            "preprocessing": original.preprocessing | {"size": 256},
            "weights": {"source": str(source), "sha256": original.weights.sha256},
        }
        folder.mkdir(parents=True, exist_ok=True)
        content = {"format": 1, "models": [row | changes]}
        (folder / "metafile.yml").write_text(yaml.safe_dump(content))
        return folder

    return write


@pytest.fixture
def server(weights_bytes):
    """Serves the weights on loopback; a path's words choose the fault."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.requests.append(self.path)
            denied = "gated" in self.path and self.headers["Authorization"] != "Bearer secret"
            self.send_response(401 if denied else 200)
            self.send_header("Content-Length", str(len(weights_bytes)))
            self.end_headers()
            self.wfile.write(weights_bytes[: 1000 if denied or "cut" in self.path else None])

        def log_message(self, *_):
            pass

    httpd = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests, httpd.url = [], f"http://127.0.0.1:{httpd.server_port}"
    threading.Thread(target=httpd.serve_forever, args=(0.02,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()
