"""The `feedmill` command."""

import argparse
import os
import sys
from collections.abc import Sequence

import feedmill
from feedmill import _cache_command
from feedmill._terminal import printable

_INTERRUPTED = 130


def _add_prepare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", help="files, globs or folders of text, JSON Lines or Parquet")
    add("--tokenizer", required=True, help="a Hub name, a model folder or a tokenizer.json")
    add("--block-size", required=True, type=int, metavar="N", help="the ids in a block")
    add("-o", "--output", metavar="DIR", help="also save the blocks for datasets.load_from_disk")
    add("--column", default="text", help="the text field of JSON and Parquet rows (default: text)")
    add(
        "--sample-by",
        choices=["document", "line", "paragraph"],
        default="document",
        help="what a document is in a text file (default: the whole file)",
    )
    eos = command.add_mutually_exclusive_group().add_argument
    eos("--eos", metavar="TOKEN", help="the token, or its id, that follows each document")
    eos("--no-eos", action="store_true", help="put nothing between documents")
    add("--no-drop-last", action="store_true", help="keep a last block that is not full")
    add("--format", choices=["text", "json", "parquet"], help="default: by each file's extension")
    add("--encoding", default="utf-8", help="of text and JSON files (default: utf-8)")
    add("--skip-null", action="store_true", help="pass over rows whose text is null or absent")
    add("--cache-dir", metavar="DIR", help="default: $FEEDMILL_CACHE, else ~/.cache/feedmill")
    add("-q", "--quiet", action="store_true", help="show no progress bar and no summary")
    command.set_defaults(run=_run_prepare)


def _run_prepare(arguments: argparse.Namespace) -> None:
    eos: int | str | bool = not arguments.no_eos
    if arguments.eos is not None:
        eos = int(arguments.eos) if arguments.eos.isdecimal() else arguments.eos
    feedmill.prepare(
        arguments.files,
        arguments.tokenizer,
        arguments.block_size,
        column=arguments.column,
        sample_by=arguments.sample_by,
        eos=eos,
        drop_last=not arguments.no_drop_last,
        format=arguments.format,
        encoding=arguments.encoding,
        skip_null=arguments.skip_null,
        cache_dir=arguments.cache_dir,
        output_dir=arguments.output,
        quiet=arguments.quiet,
    )


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="feedmill", description=feedmill.__doc__)
    parser.add_argument("--version", action="version", version=f"feedmill {feedmill.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    purpose = "tokenize text files into blocks for training"
    _add_prepare(commands.add_parser("prepare", help=purpose, description=purpose))
    purpose = "show what is cached, free space, or say why a step ran again"
    _cache_command.add_to(commands.add_parser("cache", help=purpose, description=purpose))
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except BrokenPipeError:  # As under `| head`. Python would report it again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (OSError, ValueError, NotImplementedError) as error:
        print(f"feedmill: error: {printable(str(error))}", file=sys.stderr)
        return 1
    except MemoryError:
        print("feedmill: error: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("feedmill: interrupted; the same command continues from here", file=sys.stderr)
        return _INTERRUPTED
    return 0
