"""Models of the assertion, mock and standard library calls that several languages share.

A call model takes the interpreter and a `Call`. It records the call's effects and returns its
result, or returns None to pass the call to the next model.
"""
