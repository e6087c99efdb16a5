"""http_server.py DIRECTORY PORT_FILE: a server of files on the loopback that misbehaves on order.

GET /.order?NAME=VALUE&... changes the fields of `Orders`, and answers with the counts so far.
"""
import base64
import contextlib
import dataclasses
import email.utils
import http.server
import os
import re
import sys
import threading
import time
import urllib.parse
from pathlib import Path

PIECE = 1 << 16


@dataclasses.dataclass
class Orders:
    delay: float = 0  # seconds before each answer
    rate: float = 0  # bytes a second on each connection
    fault: str = ""  # stall, hold (until another order), drop, whole (ignores ranges), or a status
    beyond: int = 0  # spares the ranges that start before this
    faults: int = -1  # how many requests for a file meet it; -1 for all
    part: int = 0  # the most bytes that are sent before a stall or a drop
    head: str = ""  # drop, or a status, for a HEAD of...
    victim: str = ""  # ...each file whose name ends with this
    listing: int = 1
    tags: int = 1  # whether there are ETags
    login: str = ""  # the user:password that is required
    query: str = ""  # the query that is required. Like a signature, it is not good for HEAD.


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def begin(self, status, length, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": length, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def say(self, status, text="", headers=()):
        self.begin(status, len(text.encode()), headers)
        if self.command == "GET":
            self.wfile.write(text.encode())

    def take_orders(self, query):
        server = self.server
        for name, value in urllib.parse.parse_qsl(query, keep_blank_values=True):
            setattr(server.orders, name, Orders.__annotations__[name](value))
        self.say(200, f"requests={server.requests}\nbytes={server.sent}\nfaults={server.met}\n")

    def is_let_in(self, query):
        orders = self.server.orders
        login = "Basic " + base64.b64encode(orders.login.encode()).decode()
        return ((not orders.login or self.headers["Authorization"] == login)
                and (not orders.query or (query, self.command) == (orders.query, "GET")))

    def do_GET(self):
        url, server = urllib.parse.urlsplit(self.path), self.server
        if url.path == "/.order":
            return self.take_orders(url.query)
        with server.lock:
            server.requests += 1
        time.sleep(server.orders.delay)
        path = (server.root / urllib.parse.unquote(url.path).lstrip("/")).resolve()
        if not self.is_let_in(url.query):
            self.say(403)
        elif path.is_relative_to(server.root) and path.is_file():
            with path.open("rb") as file:
                self.send_file(file)
        elif not (path.is_relative_to(server.root) and path.is_dir() and server.orders.listing):
            self.say(404)
        elif not url.path.endswith("/"):
            self.say(301, headers={"Location": url.path + "/"})
        else:
            self.say(200, "".join(
                f'<a href="{urllib.parse.quote(each.name)}{"/" * each.is_dir()}">a</a>'
                for each in sorted(path.iterdir())), {"Content-Type": "text/html"})

    do_HEAD = do_GET

    def next_fault(self):
        server = self.server
        start = re.match(r"bytes=(\d+)|", self.headers.get("Range", ""))[1]
        if int(start or 0) < server.orders.beyond:
            return ""
        with server.lock:
            if self.command != "GET" or not server.orders.fault or server.orders.faults == 0:
                return ""
            server.orders.faults -= 1
            server.met += 1
            return server.orders.fault

    def send_file(self, file):
        status, fault = os.fstat(file.fileno()), self.next_fault()
        size, tag = status.st_size, f'"{status.st_ino}-{status.st_mtime_ns}"'
        headers = {"Last-Modified": email.utils.formatdate(status.st_mtime, usegmt=True)}
        if self.command == "HEAD" and file.name.endswith(self.server.orders.victim):
            fault = self.server.orders.head
            if fault == "drop":
                self.close_connection = True
                return None
        while fault == self.server.orders.fault == "hold":
            time.sleep(0.01)
        if fault.isdigit():
            return self.say(int(fault), "This is not the file. " * 100)
        since = self.headers["If-Unmodified-Since"]
        if since and int(status.st_mtime) > email.utils.parsedate_to_datetime(since).timestamp():
            return self.say(412)
        if self.server.orders.tags:
            headers["ETag"] = tag
            if self.headers.get("If-Match", tag) != tag:
                return self.say(412)
        asked = fault != "whole" and re.fullmatch(r"bytes=(\d+)-(\d*)",
                                                  self.headers.get("Range", ""))
        start, end = (int(asked[1]), min(int(asked[2] or size) + 1, size)) if asked else (0, size)
        if asked and start >= size:
            return self.say(416)
        if asked:
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        self.begin(206 if asked else 200, end - start, headers)
        if fault in ("stall", "drop"):
            self.send_bytes(file, start, start + min((end - start) // 2, self.server.orders.part))
            self.close_connection = True
            if fault == "stall":
                self.rfile.read()
        elif self.command == "GET":
            self.send_bytes(file, start, end)

    def send_bytes(self, file, start, end):
        began, rate = time.monotonic(), self.server.orders.rate
        for at in range(start, end, PIECE):
            piece = os.pread(file.fileno(), min(PIECE, end - at), at)
            if rate:
                time.sleep(max(began + (at + len(piece) - start) / rate - time.monotonic(), 0))
            self.wfile.write(piece)
            with self.server.lock:
                self.server.sent += len(piece)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.orders, self.lock = Path(root).resolve(), Orders(), threading.Lock()
        self.requests = self.sent = self.met = 0


if __name__ == "__main__":
    with Server(sys.argv[1]) as serving:
        Path(sys.argv[2]).write_text(f"{serving.server_port}\n")
        serving.serve_forever()
