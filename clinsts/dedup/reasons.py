"""The names of the rules, as `reason` gives them. A `changed` span names the fact that differs instead."""

from enum import StrEnum


class Reason(StrEnum):
    # Why a span was removed.
    COPIED = "copied"
    """It stands in the same place in the base."""
    OTHER_SOURCE = "other_source"
    """It repeats the latest note of another kind."""
    EMPTY_HEADING = "empty_heading"
    """All that stood under it was removed."""

    # Why a repeat was kept.
    PROTECTED = "protected"
    EVENT = "event"
    MEASUREMENT = "measurement"
    FINDING = "finding"
    UNSURE = "unsure"
    RETURN = "return"
    OTHER_HEADING = "other_heading"
    OTHER_SUBJECT = "other_subject"
    MOVED = "moved"
    AFTER_CHANGE = "after_change"
    BEFORE_CHANGE = "before_change"
    CONTEXT = "context"
    WHOLE_LIST = "whole_list"
    MARKUP = "markup"
    IN_ERROR = "in_error"

    NO_LONGER_LISTED = "no_longer_listed"
    SHARED_TEMPLATE = "shared_template"
