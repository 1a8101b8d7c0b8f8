"""Reads a command's `--format json` output on standard input, and writes its page to standard output."""

import argparse
import json
import sys

from . import PAGES, render


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m stormglass.report", description=__doc__)
    parser.add_argument("command", choices=PAGES)
    parser.add_argument("typed", nargs=argparse.REMAINDER, help="the words that repeat it, to show on the page")
    arguments = parser.parse_args()
    try:
        page = render(arguments.command, json.load(sys.stdin.buffer), arguments.typed)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        expected = f"what `stormglass {arguments.command} --format json` prints"
        parser.exit(2, f"standard input: cannot be drawn ({type(error).__name__}: {error}); give {expected}\n")
    sys.stdout.buffer.write(page.encode(errors="replace"))


if __name__ == "__main__":
    main()
