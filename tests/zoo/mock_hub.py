"""The Hub's download routes on loopback. Every repository holds the same files."""

import hashlib
import http.server
import json
import threading

COMMIT = "c0" * 20


class MockHub(http.server.ThreadingHTTPServer):
    """Words in a path choose the fault: gated, absent, moved, cut and short."""

    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.requests, self.agents = files, [], set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.heeds_faults = True
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append(f"{self.command} {path}")
        hub.agents.add(self.headers["User-Agent"])
        faults = path if hub.heeds_faults else ""
        if "absent" in faults:
            self._answer(404, headers={"X-Error-Code": "RepoNotFound"})
        elif "moved" in faults:
            self._answer(307, headers={"Location": self.path.replace("moved", "new")})
        elif "/tree/" in path:
            listing = [
                {"type": "file", "path": name, "size": len(content), "oid": _etag(content)}
                for name, content in hub.files.items()
            ]
            self._answer(200, json.dumps(listing).encode())
        elif path.startswith("/api/"):
            self._answer(200, json.dumps({"id": "lab/model", "sha": COMMIT}).encode())
        elif "gated" in faults and self.headers["Authorization"] != "Bearer secret":
            self._answer(401, headers={"X-Error-Code": "GatedRepo"})
        else:
            content = hub.files[path.rpartition("/")[2]]
            facts = {"X-Repo-Commit": COMMIT, "ETag": f'"{_etag(content)}"'}
            if "cut" in faults or self.command == "HEAD":
                facts["Content-Length"] = len(content)
            # A short answer announces no more than it sends, as a proxy's own page would.
            self._answer(200, content[: 9 if "cut" in faults or "short" in faults else None], facts)

    do_HEAD = do_GET

    def _answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _etag(content):
    return hashlib.sha256(content).hexdigest()
