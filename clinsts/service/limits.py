"""What the service accepts."""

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
