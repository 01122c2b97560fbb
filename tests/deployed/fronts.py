"""Small HTTP servers on loopback that stand in for a troubled Chroma, or for the model hub."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.servers import HOST


class Front(ThreadingHTTPServer):
    """`answer(method, path, body)` gives a status, headers and a body, or None to say nothing."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, answer):
        super().__init__((HOST, 0), _Handler)
        self.answer, self.port, self.paths = answer, self.server_address[1], []
        self.stopped = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        if (answer := self.server.answer(self.command, self.path, body)) is None:
            self.server.stopped.wait()
            return
        status, headers, content = answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def log_message(self, *_):
        pass


class Relay:
    """Passes requests on to a Chroma server, after `trouble` has had its say."""

    def __init__(self, port):
        self.trouble = lambda: "pass"
        self.most_at_once = Counter()
        self._at_once, self._lock = Counter(), threading.Lock()
        headers = {"Content-Type": "application/json"}
        self._client = httpx.Client(base_url=f"http://{HOST}:{port}", headers=headers, timeout=60)

    def __call__(self, method, path, body):
        collection = path.partition("/collections/")[2].partition("/")[0]
        with self._lock:
            self._at_once[collection] += 1
            self.most_at_once |= self._at_once
        try:
            if (trouble := self.trouble()) != "pass":
                return trouble and (trouble, {}, b"Said the gateway.")
            response = self._client.request(method, path, content=body)
            return response.status_code, {}, response.content
        finally:
            with self._lock:
                self._at_once[collection] -= 1
