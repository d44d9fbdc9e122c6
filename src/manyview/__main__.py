"""The command's entry. It imports nothing slow before Ctrl-C is in hand."""

import signal
import sys


def main() -> None:
    stopped = []

    def stop(number: int, _: object) -> None:
        stopped.append(number)
        raise KeyboardInterrupt  # also for a kill, so that drafts are removed

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    try:
        for stream in (sys.stdout, sys.stderr):  # a redirected one may not have the letters of users' names
            getattr(stream, "reconfigure", lambda **_: None)(errors="backslashreplace")
        from manyview.cli import commands

        commands(prog_name="manyview")
    except KeyboardInterrupt, Exception:  # a library that is interrupted as it loads may raise anything
        if not stopped:
            raise
        sys.exit("Aborted!")


if __name__ == "__main__":
    main()
