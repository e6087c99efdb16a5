"""Prints its loopback port, and answers each form with the length and digest of its one file."""
import hashlib
import http.server


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = 20

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        boundary = self.headers.get_param("boundary").encode()
        content = body.split(b"\r\n\r\n", 1)[1].removesuffix(b"\r\n--%s--\r\n" % boundary)
        answer = f"{len(content)} {hashlib.sha256(content).hexdigest()}\n".encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
    print(server.server_port, flush=True)
    server.serve_forever()
