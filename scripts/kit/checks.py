"""Conditions that must hold, now or soon."""

import time


class Violation(AssertionError):
    """A promise was broken."""


def require(condition, message):
    if not condition:
        raise Violation(message)


def wait_for(condition, what, patience=120, pause=0.005):
    """Only a hang outlasts the default patience."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(pause)
    return result
