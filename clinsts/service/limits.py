"""What the service accepts, and how it says no."""

from dataclasses import dataclass

from clinsts.models.protocol import MAX_CHARACTERS


@dataclass(frozen=True)
class Limits:
    body_bytes: int = 2 << 20
    pairs: int = 256
    sentence_characters: int = MAX_CHARACTERS
    notes: int = 1000
    note_characters: int = 200_000
    id_characters: int = 256
    seconds: float = 120


LIMITS = Limits()


class Refusal(Exception):
    """An answer other than 200. Its detail never holds text from a request."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail


def overloaded() -> Refusal:
    return Refusal(429, "The models have all the work that they can take. Try again in a moment.")
