"""The command's entry point. It imports nothing slow before it is ready for Ctrl-C."""

import errno
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module

from stretchnet.interrupts import interruptible


def _dispatch(options: Namespace) -> None:
    from stretchnet.backends.devices import CPU, using_device
    from stretchnet.parallel import keep_libraries_to_one_thread
    from stretchnet.progress import BARS

    BARS.set(not getattr(options, "quiet", False))
    warnings.filterwarnings("ignore", module="PIL|pydicom")  # Of large images, and of odd tags.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    module = "reference" if options.command == "settings" else options.command
    command = import_module(f"stretchnet.cli.{module}")
    keep_libraries_to_one_thread()  # The cores are for whole tasks.
    with using_device(getattr(options, "device", CPU)):
        command.run(options)


def _run(arguments: Sequence[str]) -> None:
    from stretchnet.cli.arguments import parser
    from stretchnet.common import StretchnetError

    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    options = parser().parse_args(arguments)
    try:
        _dispatch(options)
    except StretchnetError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        full = error.errno == errno.ENOSPC
        advice = " Free some space, and run the same command again." if full else ""
        sys.exit(f"Error: {error.filename or 'a file'}: {error.strerror or error}.{advice}")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer images, fewer iterations or a smaller network.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command that the arguments name, which are the process's own by default."""
    arguments = sys.argv[1:] if arguments is None else arguments
    command = arguments[0] if arguments else None
    try:
        with interruptible():
            if command != "reproduce" or {"-h", "--help"} & set(arguments):
                return _run(arguments)
            from stretchnet.cli.reproduce import reproduce
        reproduce(arguments[1:])  # Snakemake stops its own jobs.
    except KeyboardInterrupt:
        resumes = " The same command resumes it." if command in ("evaluate", "fit") else ""
        print(f"Interrupted.{resumes}", file=sys.stderr)
        sys.exit(130)
