"""The methods by which releases have worked out a request's tokens."""

from enum import StrEnum


class CountingMethod(StrEnum):
    """How a request's tokens are worked out. A lock says which method gave its figures."""

    WHOLE_MESSAGES = "whole messages"
    # That of llmplan 0.1, which verifies its locks. Only the prompt's {text} is a slot, and the
    # document and the text on either side of it are each tokenized alone. The lengths of answers
    # are assumed, trials are read, and GPU memory is sized, as that release did.
    SUMS_OF_PARTS = "sums of parts"
