"""What a question to a vision-language model may be: the default one, and closed options."""

from collections.abc import Iterable, Sequence

from ocularzoo.errors import InputError

DEFAULT_QUESTION = "What does this fundus photograph show?"
MOST_OPTIONS = 100
MOST_OPTION_LETTERS = 300


def checked_options(options: Iterable[str]) -> tuple[str, ...]:
    """Without the spaces around them. Raises InputError unless they are none, or a real choice."""
    listed = [options] if isinstance(options, str) else list(options)
    if not all(isinstance(option, str) for option in listed):
        raise InputError("options must be a list of texts")
    tidy = tuple(option.strip() for option in listed)
    if len(tidy) == 1 or len(tidy) > MOST_OPTIONS:
        raise InputError(f"a closed question takes 2 to {MOST_OPTIONS} options, not {len(tidy)}")
    if not all(0 < len(option) <= MOST_OPTION_LETTERS for option in tidy):
        raise InputError(f"each option must have 1 to {MOST_OPTION_LETTERS} characters")
    if len({option.casefold() for option in tidy}) < len(tidy):
        raise InputError("the same option is given twice")
    return tidy


def with_options(question: str, options: Sequence[str]) -> str:
    return f"{question.strip()}\nOptions: {'; '.join(options)}" if options else question
