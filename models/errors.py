"""The one kind of error that is written for users."""


class Refusal(Exception):
    """Something that the user can mend. The message names the cause and the way forward."""


class Inapplicable(Refusal):
    """Nothing is wrong: the question makes no sense for this model or table."""
