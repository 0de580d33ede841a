"""A small Hugging Face Hub on this machine, which serves one folder as every dataset."""

import hashlib
import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

COMMIT = "c0" * 20
TOKEN = "hf_accepted"
PAGE_SIZE = 3


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.requests.append((self.command, unquote(url.path)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.server.gated and token != TOKEN:
            return self.reply(
                403 if token else 401, {"error": "gated"}, {"X-Error-Code": "GatedRepo"}
            )
        parts = unquote(url.path).removeprefix("/api").split("/")[4:]
        path = self.server.root.joinpath(*parts[2:])
        if not path.exists():
            return self.reply(404, {"error": "absent"}, {"X-Error-Code": "EntryNotFound"})
        if parts[:1] == ["tree"]:
            return self.list_tree(path, url)
        if parts[:1] == ["resolve"]:
            headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{digest(path)}"'}
            return self.reply(200, path.read_bytes(), headers)
        files = [{"rfilename": e["path"]} for e in self.tree(path, True) if e["type"] == "file"]
        return self.reply(200, {"id": "owner/name", "sha": COMMIT, "siblings": files}, {})

    do_HEAD = do_GET

    def list_tree(self, folder, url):
        query = parse_qs(url.query.lower())
        recursive, start = query.get("recursive") == ["true"], int(query.get("cursor", [0])[0])
        entries, stop = self.tree(folder, recursive), start + PAGE_SIZE
        following = f"{self.server.address}{url.path}?recursive={recursive}&cursor={stop}"
        headers = {"Link": f'<{following}>; rel="next"'} if stop < len(entries) else {}
        self.reply(200, entries[start:stop], headers)

    def tree(self, folder, recursive):
        return [
            {"path": each.relative_to(self.server.root).as_posix(), "oid": digest(each)}
            | (
                {"type": "file", "size": each.stat().st_size}
                if each.is_file()
                else {"type": "directory"}
            )
            for each in sorted(folder.glob("**/*" if recursive else "*"))
        ]

    def reply(self, status, content, headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def digest(path):
    return hashlib.sha1(path.read_bytes() if path.is_file() else b"").hexdigest()


@contextmanager
def hub(root, home, gated=False):
    """The server. Its `variables` point a process at it, with `home` as the hub's cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.root, server.gated, server.requests = root, gated, []
        server.address = f"http://127.0.0.1:{server.server_port}"
        others = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))}
        ours = {"HF_ENDPOINT": server.address, "HF_HOME": str(home), "no_proxy": "127.0.0.1"}
        server.variables = others | ours
        thread = threading.Thread(target=server.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
