"""What some tests need and a machine may lack."""

import os

import pytest


def need(is_there, reason):
    """Skip the test, except in CI, where a skip would pass for a success."""
    if not is_there:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
