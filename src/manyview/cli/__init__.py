"""The `manyview` command. It parses and prints; whatever it does, Python can."""

from typing import Any

import click

from manyview import __version__
from manyview.cli import applying, fitting, judging
from manyview.errors import InputError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("There is not enough memory for this input.") from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(
                f"{error.filename or 'Cannot write the results'}: {error.strerror or error}."
            ) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
def commands() -> None:
    """Cluster, embed and search samples that several tables describe, without labels.

    Start with `manyview cluster FILES`, one file per view or one that holds them all. `manyview demo` needs no
    data. `manyview COMMAND --help` lists a command's options.
    """


for command in (
    fitting.cluster, judging.info, fitting.fit, applying.predict, applying.embed, applying.search, applying.classify,
    judging.evaluate, judging.compare, fitting.demo,
):  # fmt: skip
    commands.add_command(command)
