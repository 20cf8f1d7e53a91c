"""The ``fcnlab`` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import ast
import io
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcnlab.errors import BuildError, InputError

if TYPE_CHECKING:
    from fcnlab.data import Cohort

COHORT_HELP = "simulated, abide-nyu, abide, or a folder"


def main(argv: list[str] | None = None) -> int:
    """Run a subcommand; the exit status is 1 if it fails."""
    argv = sys.argv[1:] if argv is None else argv
    arguments = _parser().parse_args(argv, argparse.Namespace(line=shlex.join(["fcnlab", *argv])))
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale's encoding may lack a character.
        sys.stdout.reconfigure(errors="backslashreplace")
    if os.path.expanduser("~") == "~":  # noqa: PTH111 (Path's would raise)
        os.environ["HOME"] = "/"  # Jupyter copes with a home that it cannot write, not with none.
    try:
        with warnings.catch_warnings(), _stopping_when_terminated():
            warnings.showwarning = lambda message, *_: print(f"Note: {message}", file=sys.stderr)
            arguments.command(arguments)
    except (InputError, BuildError, OSError) as error:
        print(f"fcnlab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        again = (
            "resumes from the cache" if arguments.command in (_book, _evaluate) else "starts anew"
        )
        print(f"fcnlab: stopped. The same command {again}.", file=sys.stderr)
        return 130
    return 0


@contextmanager
def _stopping_when_terminated() -> Iterator[None]:
    """Being terminated then cleans up as Ctrl-C does: workers, kernels and unfinished files."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # No other may set a handler.
            earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, earlier)
        yield


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fcnlab", description="Build the fcnlab book, or score methods on a cohort."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    computing = argparse.ArgumentParser(add_help=False)
    computing.add_argument(
        "--profile", choices=["quick", "full"], default="quick", help="full is the papers' protocol"
    )
    computing.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    computing.add_argument("--seed", type=_seed, default=0)
    computing.add_argument("--scheduler", metavar="ADDRESS", help="send the fits to a Dask cluster")

    book = commands.add_parser("book", parents=[computing], help="run the chapters, build the site")
    book.add_argument("--cohort", default="simulated", help=COHORT_HELP)
    book.add_argument("--only", action="append", metavar="CHAPTER", help="its number or name")
    book.add_argument("--out", type=Path, default=Path("_build/html"), help="the site's folder")
    book.set_defaults(command=_book)

    check = commands.add_parser("check", help="list every problem in a cohort")
    check.add_argument("cohort", help=COHORT_HELP)
    check.add_argument(
        "--list", type=Path, metavar="FILE", help="write the matching as a participants table"
    )
    check.set_defaults(command=_check)

    setting = argparse.ArgumentParser(add_help=False)
    setting.add_argument(
        "--set",
        action="append",
        type=_assignment,
        default=[],
        metavar="KEY=VALUE",
        help="fix a parameter, such as lam1=0.25, in each method that has it; repeatable",
    )
    evaluate = commands.add_parser("evaluate", parents=[computing, setting], help="score methods")
    evaluate.add_argument("cohort", help=COHORT_HELP)
    evaluate.add_argument(
        "--method", action="append", required=True, help="a name or module:factory; repeatable"
    )
    protocol = evaluate.add_mutually_exclusive_group()
    protocol.add_argument("--cv", default="5x5", help="RxK (default 5x5), loo or site")
    protocol.add_argument("--test", metavar="OTHER", help="fit once, and score this other cohort")
    evaluate.add_argument(
        "--adjust",
        type=lambda text: [column.strip() for column in text.split(",") if column.strip()],
        action="extend",
        default=[],
        metavar="COLUMNS",
        help="remove these effects from the features in each fold, such as site,age",
    )
    evaluate.add_argument(
        "--permutations", type=int, default=0, metavar="N", help="a p-value from N shuffles"
    )
    evaluate.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    evaluate.set_defaults(command=_evaluate)

    networks = commands.add_parser("networks", parents=[setting], help="save each person's network")
    networks.add_argument("cohort", help=COHORT_HELP)
    networks.add_argument("--method", required=True, help="the method whose networks to save")
    networks.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    networks.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    networks.set_defaults(command=_networks)

    report = commands.add_parser("report", help="make a page, tables and figures from a run")
    report.add_argument("folder", type=Path)
    report.set_defaults(command=_report)

    commands.add_parser("clear-cache", help="delete all cached work").set_defaults(command=_clear)
    return parser


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**31):
        raise argparse.ArgumentTypeError("must be a whole number from 0 to 2**31 - 1")
    return int(text)


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError("write KEY=VALUE, such as lam1=0.25 or lam1=[1,0.5]")
    try:
        return key, ast.literal_eval(value.title() if value in ("true", "false") else value)
    except (ValueError, SyntaxError):
        return key, value


def _checked(source: str, folds: int = 5, listing: Path | None = None, **settings: Any) -> "Cohort":
    from fcnlab.data import check_cohort
    from fcnlab.runtime.writing import to_csv, write_text

    if listing and (listing.exists() or listing.suffix.lower() not in (".csv", ".tsv", ".txt")):
        raise InputError(f"--list needs a new file that ends in .csv or .tsv, not {listing}.")
    report = check_cohort(source, folds, **settings)
    print(report, end="\n\n", flush=True)
    if listing and report.matching is not None:
        separator = "," if listing.suffix.lower() == ".csv" else "\t"
        write_text(listing, to_csv(report.matching, separator), private=True)
        line = f'table = "{listing.resolve().as_posix()}"'
        print(f"Wrote {listing}. Settle each doubt in it, then add to cohort.toml:\n    {line}")
    elif listing:
        print("No list was written: it needs a folder with a table and scans.")
    if report.errors or report.cohort is None:
        raise InputError("fix the problems above, then run this again.")
    return report.cohort


def _check(arguments: argparse.Namespace) -> None:
    _checked(arguments.cohort, listing=arguments.list)


def _book(arguments: argparse.Namespace) -> None:
    if not all(map(find_spec, ("jupyter_book", "jupytext", "papermill", "ipykernel"))):
        raise InputError('the book needs the "book" extra. Add it: pip install "fcnlab[book]"')
    from fcnlab.publishing.build import build_book
    from fcnlab.runtime.device import device_name

    device = "cpu" if device_name(arguments.device) == "cpu" else arguments.device
    cohort = _checked(arguments.cohort)
    cohort.atlas.require_coordinates("The book")
    source = str(Path(arguments.cohort).expanduser().resolve()) if cohort.private else cohort.name
    settings = {"profile": arguments.profile, "device": device, "seed": arguments.seed}
    if arguments.scheduler:
        from fcnlab.evaluation.cluster import dask_cluster

        with dask_cluster(arguments.scheduler):
            pass  # A cluster that cannot be used is refused now, not in some chapter.
    parameters = {"cohort": source, **settings}
    build_book(cohort, parameters, arguments.out, arguments.only, arguments.scheduler)


def _evaluate(arguments: argparse.Namespace) -> None:
    from fcnlab.data.cohort import further_columns
    from fcnlab.evaluation import evaluate
    from fcnlab.evaluation.cluster import dask_cluster
    from fcnlab.evaluation.protocols import parse_k_fold
    from fcnlab.methods import make_method
    from fcnlab.methods.parameters import set_where_known

    _, folds = parse_k_fold(arguments.cv) or (1, 5)
    named = further_columns(arguments.adjust)
    cohort = _checked(arguments.cohort, folds, more_covariates=named)
    other = arguments.test and _checked(arguments.test, undiagnosed=True, more_covariates=named)
    sys.path.append(str(Path.cwd()))  # Where module:factory is looked for last.
    options = {key: getattr(arguments, key) for key in ("seed", "profile", "device")}
    methods = {name: name for name in arguments.method}
    if arguments.set:
        named = [name for name in methods if ":" not in name]
        built = {name: make_method(name, cohort.atlas, **options) for name in named}
        methods |= set_where_known(built, dict(arguments.set))
    options |= {"permutations": arguments.permutations, "out": arguments.out}
    options |= {"adjust": arguments.adjust, "test": other, "command": arguments.line}
    with dask_cluster(arguments.scheduler), _blaming(arguments.set):
        print(evaluate(cohort, methods, arguments.cv, **options))
    print(f"Saved in {arguments.out}")


@contextmanager
def _blaming(settings: list[tuple[str, Any]]) -> Iterator[None]:
    """A model finds some values impossible only when it is fitted, such as two that conflict."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if isinstance(error, InputError) or not settings:
            raise
        given = " ".join(f"--set {key}={value}" for key, value in settings)
        raise InputError(f"a fit failed with {given}: {error}") from error


def _networks(arguments: argparse.Namespace) -> None:
    from fcnlab.export import save_networks

    cohort = _checked(arguments.cohort, undiagnosed=True)
    print(
        save_networks(
            cohort, arguments.method, arguments.out, arguments.device, **dict(arguments.set)
        )
    )


def _report(arguments: argparse.Namespace) -> None:
    from fcnlab.report import write_report

    print(*write_report(arguments.folder), sep="\n")


def _clear(arguments: argparse.Namespace) -> None:
    from fcnlab.runtime.cache import cache_folder, clear_cache

    clear_cache()
    print(f"Cleared {cache_folder()}")
