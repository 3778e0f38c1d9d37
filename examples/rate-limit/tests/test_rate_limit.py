import pytest
from orders import ORDERS, OrdersApi, RateLimiter


@pytest.fixture
def api():
    limiter = RateLimiter(overrides={"trial": 5}, clock=lambda: 0)
    return OrdersApi({"alice", "bob", "trial"}, limiter)


def send(api, key, times):
    """The last of several responses."""
    return [api.get("/api/orders", key) for _ in range(times)][-1]


# covers: AC-1
def test_request_within_the_limit_is_served(api):
    response = send(api, "alice", times=100)
    assert response.status == 200
    assert response.body == ORDERS


# covers: AC-2
def test_first_request_over_the_limit_is_refused(api):
    response = send(api, "alice", times=101)
    assert response.status == 429
    assert response.headers["Retry-After"] == "60"


# covers: AC-3
def test_keys_are_counted_apart(api):
    assert send(api, "alice", times=101).status == 429
    assert send(api, "bob", times=1).status == 200


# covers: AC-5
def test_request_with_no_key_is_unauthorised(api):
    assert api.get("/api/orders").status == 401


def test_unknown_path_is_not_found(api):
    assert api.get("/api/refunds", "alice").status == 404
