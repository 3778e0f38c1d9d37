from gateway import get

LIMIT = 3


# covers: AC-1
def test_over_limit():
    assert get(4) == 429


# covers: AC-2
def test_no_key():
    assert get(None) == 401


# covers: AC-3
def test_remaining():
    assert get(1).remaining == LIMIT


# covers: AC-1
def test_over_limit_again():
    assert get(4) == 429
