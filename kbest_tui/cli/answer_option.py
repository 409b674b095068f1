"""The --answer flag of `show` and `decide`."""

import click

from kbest_tui.model.questions import Response


def _responses(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[Response]:
    return [_response(word.strip().lower()) for words in given for word in words.split(",")]


def _response(word: str) -> Response:
    if word == "none":
        return "none"
    if word == "skip":
        return "skip"
    if word.isdecimal() and int(word[:9]) >= 1:
        return int(word[:9]) - 1
    raise click.BadParameter(f"{word!r} is not an option's number, `none` or `skip`.")


answer_option = click.option(
    "--answer",
    "responses",
    multiple=True,
    metavar="N",
    callback=_responses,
    help="Answer the set's next question: an option's number, none or skip. Repeat it for each question.",
)
