"""Answers other than 200. None holds text from a request."""

import traceback


class Refusal(Exception):
    def __init__(self, status: int, detail: str, trace: str = "") -> None:
        """`trace` is for the gateway's log. It travels with the refusal, since a replica's log is on another node."""
        super().__init__(status, detail, trace)
        self.status, self.detail, self.trace = status, detail, trace


def overloaded() -> Refusal:
    return Refusal(429, "The models have all the work that they can take. Try again in a moment.")


def as_refusal(error: Exception) -> Refusal:
    """Of a fault it keeps the type and the place, but not the message, which may quote a note."""
    if isinstance(error, Refusal):
        return error
    detail = f"This request failed with {type(error).__name__}, a fault in clinsts. The server's log says where."
    return Refusal(500, detail, "".join(traceback.format_tb(error.__traceback__)))
