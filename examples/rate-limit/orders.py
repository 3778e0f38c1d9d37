"""An orders API with a rate limit for each API key. Run this file to serve it on port 8000."""

import json
import math
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from wsgiref.simple_server import make_server

ORDERS = [{"id": 1, "item": "kettle"}]
WINDOW_SECONDS = 60


@dataclass
class Response:
    status: int
    body: object = None
    headers: dict[str, str] = field(default_factory=dict)


class RateLimiter:
    def __init__(self, limit=100, overrides=None, clock=time.monotonic):
        self.limit = limit
        self.overrides = overrides or {}
        self.clock = clock
        self.windows = {}

    def seconds_to_wait(self, key):
        """Count one request. Zero means that it may go ahead."""
        now = self.clock()
        ends, used = self.windows.get(key, (now, 0))
        if now >= ends:
            ends, used = now + WINDOW_SECONDS, 0
        self.windows[key] = (ends, used + 1)
        return 0 if used < self.overrides.get(key, self.limit) else math.ceil(ends - now)


class OrdersApi:
    def __init__(self, keys, limiter):
        self.keys = keys
        self.limiter = limiter

    def get(self, path, key=None):
        if path != "/api/orders":
            return Response(404)
        if key not in self.keys:
            return Response(401)
        if wait := self.limiter.seconds_to_wait(key):
            return Response(429, headers={"Retry-After": str(wait)})
        return Response(200, ORDERS)

    def __call__(self, environ, start_response):
        response = self.get(environ["PATH_INFO"], environ.get("HTTP_X_API_KEY"))
        status = HTTPStatus(response.status)
        headers = {"Content-Type": "application/json", **response.headers}
        start_response(f"{status.value} {status.phrase}", list(headers.items()))
        return [json.dumps(response.body).encode()]


if __name__ == "__main__":
    make_server("127.0.0.1", 8000, OrdersApi({"demo"}, RateLimiter())).serve_forever()
