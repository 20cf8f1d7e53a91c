"""The optional ``cohort.toml``."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from fcnlab.data.atlas import AAL_SIZES, Atlas
from fcnlab.data.files import reading, user_path
from fcnlab.data.folder.findings import Findings
from fcnlab.data.images import TR_RANGE, find_preset
from fcnlab.errors import InputError


@dataclass(frozen=True)
class Settings:
    """The keys of ``cohort.toml``, which ``load_cohort`` describes."""

    patients: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    atlas: str | Atlas | None = None
    tr: float | None = None
    preset: str | None = None
    matrices: str | None = None
    files: str | None = None


def read_settings(folder: Path, keywords: Mapping[str, Any], findings: Findings) -> Settings:
    """The file's valid settings, overridden by the keywords that are not None."""
    stated: dict[str, tuple[Any, list[Path]]] = {}
    for path in sorted(folder.iterdir()):
        if path.name.lower() in ("cohort.toml", "cohort.toml.txt"):
            with findings.about(path):
                stated |= {key.lower(): (value, [path]) for key, value in _parse(path).items()}
    stated |= {key: (value, []) for key, value in keywords.items() if value is not None}
    settings = {}
    for key, (value, origin) in stated.items():
        with findings.about(*origin):
            if key not in CONVERTERS:
                raise InputError(f"There is no key {key!r}. The keys are {', '.join(CONVERTERS)}.")
            settings[key] = CONVERTERS[key](key, value)
    atlas = settings.get("atlas")
    if isinstance(atlas, str) and atlas.lower() not in AAL_SIZES:
        path = user_path(atlas)
        given_here = keywords.get("atlas") is not None and path.is_file()
        settings["atlas"] = str(path if given_here else folder / path)
    return Settings(**settings)


def _parse(path: Path) -> dict[str, Any]:
    with reading(path, "text"):
        text = path.read_text(encoding="utf-8-sig")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'This is not TOML ({error}). Write lines such as patients = ["EMCI", "LMCI"], with '
            "straight quotes and / in paths."
        ) from error


def _groups(key: str, value: Any) -> tuple[str, ...]:
    names = value if isinstance(value, list | tuple | set) else [value]
    if not names or not all(isinstance(name, str | int) for name in names):
        raise InputError(f'{key} must list group names, such as {key} = ["A", "B"].')
    return tuple(map(str, names))


def _text(key: str, value: Any) -> str:
    if not isinstance(value, str | Path) or not str(value):
        raise InputError(f"{key} must be text in quotes, not {value!r}.")
    return str(value)


def _seconds(key: str, value: Any) -> float:
    low, high = TR_RANGE
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{key} must be {low} to {high:g} seconds, such as 3.0, not {value!r}.")
    return float(value)


def _preset(key: str, value: Any) -> str:
    find_preset(_text(key, value))
    return value.lower()


def _scale(key: str, value: Any) -> str:
    if value not in ("r", "z"):
        raise InputError(f'{key} must be "r" (Pearson) or "z" (Fisher), not {value!r}.')
    return value


CONVERTERS: dict[str, Callable[[str, Any], Any]] = {
    "patients": _groups,
    "controls": _groups,
    "atlas": lambda key, value: value if isinstance(value, Atlas) else _text(key, value),
    "tr": _seconds,
    "preset": _preset,
    "matrices": _scale,
    "files": _text,
}
