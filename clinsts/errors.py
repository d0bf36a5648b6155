"""The one error that users are meant to see."""


class ClinstsError(Exception):
    """Something the user can mend. The message gives the cause and the remedy, and never holds note text."""
