"""The options that name the data of ``fit`` and ``decode``, and the reader that they choose."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hmmref.cli.common import INPUT, encoding_option
from hmmref.cli.series.bases import Bases
from hmmref.cli.series.columns import Columns
from hmmref.cli.series.data import Data, Target
from hmmref.formats.fasta import is_fasta, is_other_dna
from hmmref.formats.files import Source, read_text
from hmmref.formats.tables import Layout

Command = TypeVar("Command", bound=Callable[..., None])


def read_data(
    emission: Target,
    file: Source,
    column: tuple[str, ...],
    time: str | None,
    encoding: str | None,
    **layout: Any,
) -> Data:
    """``file`` as DNA, if it looks like that and no column is asked for; or else as CSV."""
    text = read_text(file, encoding)
    if time is not None and not column:
        raise click.UsageError("--time needs --column")
    if not column and (is_fasta(text) or is_other_dna(text)):
        return Bases(file, text, emission)
    return Columns(file, text, column, time, Layout(**layout), emission)


def _delimiter(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", r"\t") else value
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter("give one character, or 'tab'")
    return value


def data_options(command: Command) -> Command:
    """The argument and the options that ``read_data`` takes."""
    for option in reversed(
        [
            click.argument("file", type=INPUT),
            click.option(
                "-c",
                "--column",
                multiple=True,
                metavar="NAME",
                help="A column of the CSV file, by name or position from 1. Repeat for vectors.",
            ),
            click.option("--time", metavar="NAME", help="A column that labels the steps."),
            click.option(
                "--missing",
                multiple=True,
                metavar="TEXT",
                help="Another spelling of a missing value, such as -999. May be repeated.",
            ),
            click.option(
                "--delimiter",
                metavar="CHAR",
                callback=_delimiter,
                help="What separates the columns, if that is not found.",
            ),
            click.option(
                "--decimal",
                type=click.Choice([".", ","]),
                help="The decimal mark, if the numbers leave it in doubt.",
            ),
            click.option(
                "--header-line",
                type=click.IntRange(0, 10_000),
                metavar="N",
                help="The line of the header, or 0 for none, if that is not found.",
            ),
            click.option(
                "--data-line",
                type=click.IntRange(min=1),
                metavar="N",
                help="The line of the first step, if a row of units leaves it in doubt.",
            ),
            encoding_option,
        ]
    ):
        command = option(command)
    return command
