"""Stands in for Slack, and for a proxy in front of it, on loopback until its input ends.

Usage: slack_stand_in.py FOLDER. It prints its ports: plain, TLS, and one that refuses. With
cert.pem and key.pem in FOLDER the second speaks TLS. Requests go to FOLDER/requests as JSON lines.
The first part of a path lists the answers to give in turn, as in /429,drop,200/secret; "429:3" has
a Retry-After of 3 seconds, and other statuses one of 0.
"""

import collections
import http.server
import json
import os
import select
import socket
import ssl
import sys
import threading
import urllib.parse

folder = sys.argv[1]
asked = collections.Counter()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass

    def record(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        entry = {"method": self.command, "target": self.path, "headers": dict(self.headers), "body": body}
        with open(folder + "/requests", "a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
        return body

    def answer(self, status, text, wait="0"):
        self.wfile.write(b"HTTP/1.1 103 Early Hints\r\nRetry-After: 999\r\n\r\n")
        self.send_response(status)
        self.send_header("Retry-After", wait)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in (text[:1], text[1:], ""):
            self.wfile.write(f"{len(piece):x}\r\n{piece}\r\n".encode())

    def do_POST(self):
        body = self.record()
        path = urllib.parse.urlsplit(self.path).path
        script = path.split("/")[1].split(",")
        turn, _, wait = script[min(asked[path], len(script) - 1)].partition(":")
        asked[path] += 1
        if turn == "api":
            self.answer(200, json.dumps(self.call(path.split("/")[2], body)))
        elif turn == "hang":
            threading.Event().wait()
        elif turn == "cut":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nok")
        elif turn == "noise":
            self.wfile.write(b"SSH-2.0-Example\r\n")
        elif turn != "drop":
            texts = {"200": "ok", "404": "Cannot POST " + path, "410": "channel_is_archived"}
            self.answer(int(turn), texts.get(turn, "Sorry"), wait or "0")

    def call(self, method, body):
        if method == "files.getUploadURLExternal":
            return {"ok": True, "file_id": "F1", "upload_url": f"http://{self.headers['Host']}/200/F1"}
        if json.loads(body).get("channel") == "gone":
            return {"ok": False, "error": "channel_not_found"}
        return {"ok": True, "channel": "C1"}

    def do_CONNECT(self):
        self.record()
        self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
        with socket.create_connection(secure.server_address) as far:
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)
        self.close_connection = True


class Server(http.server.ThreadingHTTPServer):
    def server_bind(self):  # without looking up its own name
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


plain, secure = (Server(("127.0.0.1", 0), Handler) for _ in range(2))
if os.path.exists(folder + "/cert.pem"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder + "/cert.pem", folder + "/key.pem")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
refusing = socket.socket()
refusing.bind(("127.0.0.1", 0))
for server in plain, secure:
    threading.Thread(target=server.serve_forever, daemon=True).start()
ports = plain.server_address[1], secure.server_address[1], refusing.getsockname()[1]
os.write(1, " ".join(map(str, ports)).encode())
sys.stdin.read()
os._exit(0)
