"""Input that is large or past a limit, for `limits.py`."""
