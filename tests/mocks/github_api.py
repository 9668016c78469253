"""The part of GitHub's REST API that the action uses, on loopback, for pull request 7 of owner/project.

Usage: github_api.py COMMENTS.json PORT_FILE

The comments live in that file, so a test can seed and read them. The token picks the caller: `bot` is a
workflow's, `fork` is one that may only read, `person` is a personal one, and `outage` gets errors.
"""

import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

ISSUES = "/repos/owner/project/issues"
BODY_LIMIT = 65536
BOT = {"login": "github-actions[bot]", "type": "Bot"}
USERS = {"bot": BOT, "fork": BOT, "person": {"login": "token-owner", "type": "User"}}

Answer = tuple[HTTPStatus, object]


def failure(status: HTTPStatus) -> Answer:
    return status, {"message": status.phrase}


def read(target: str, token: str, comments: list[dict[str, Any]]) -> Answer:
    url = urlsplit(target)
    if url.path == "/user":
        return (HTTPStatus.OK, USERS[token]) if token == "person" else failure(HTTPStatus.FORBIDDEN)
    if url.path != f"{ISSUES}/7/comments":
        return failure(HTTPStatus.NOT_FOUND)
    query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
    size, page = min(query.get("per_page", 30), 100), query.get("page", 1)
    return HTTPStatus.OK, comments[(page - 1) * size : page * size]


def write(method: str, path: str, token: str, body: str, comments: list[dict[str, Any]]) -> Answer:
    if token == "fork":
        return failure(HTTPStatus.FORBIDDEN)
    if len(body) > BODY_LIMIT:
        return failure(HTTPStatus.UNPROCESSABLE_ENTITY)
    if method == "POST" and path == f"{ISSUES}/7/comments":
        comments.append({"id": 5_000_000_000 + len(comments), "user": USERS[token], "body": body})
        return HTTPStatus.CREATED, comments[-1]
    for comment in comments:
        if method == "PATCH" and path == f"{ISSUES}/comments/{comment['id']}":
            comment["body"] = body
            return HTTPStatus.OK, comment
    return failure(HTTPStatus.NOT_FOUND)


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> Answer:
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in USERS:
            return failure(HTTPStatus.BAD_GATEWAY if token == "outage" else HTTPStatus.UNAUTHORIZED)
        store = Path(sys.argv[1])
        comments = json.loads(store.read_text())
        if self.command == "GET":
            return read(self.path, token, comments)
        answer = write(self.command, self.path, token, json.loads(request)["body"], comments)
        store.write_text(json.dumps(comments))
        return answer

    def respond(self) -> None:
        status, document = self.answer()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    do_GET = do_POST = do_PATCH = respond


if __name__ == "__main__":
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Path(sys.argv[2]).write_text(str(server.server_port))
        server.serve_forever()
