"""The optional ``cohort.toml``."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, InstanceOf, ValidationError

from fcnlab.data.atlas import AAL_SIZES, Atlas
from fcnlab.data.files import reading, user_path
from fcnlab.data.folder.findings import Findings
from fcnlab.data.images import PRESETS, TR_RANGE
from fcnlab.errors import InputError

Text = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)
]
Groups = Annotated[
    tuple[Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, int) else v)], ...],
    Field(min_length=1, description='group names, such as ["A", "B"]'),
    BeforeValidator(lambda names: names if isinstance(names, list | tuple | set) else [names]),
]
PresetName = Annotated[
    str, Field(pattern=f"(?i)^({'|'.join(PRESETS)}|none)$"), AfterValidator(str.lower)
]
Seconds = Annotated[float, Field(strict=True, ge=TR_RANGE[0], le=TR_RANGE[1])]


class Settings(BaseModel, frozen=True):
    """The keys of ``cohort.toml``, which ``load_cohort`` describes."""

    patients: Groups = ()
    controls: Groups = ()
    atlas: Text | InstanceOf[Atlas] | None = Field(None, description="text in quotes")
    tr: Seconds | None = Field(
        None, description="{} to {:g} seconds, such as 3.0".format(*TR_RANGE)
    )
    preset: PresetName | None = Field(None, description=f"{', '.join(PRESETS)} or none")
    matrices: Literal["r", "z"] | None = Field(None, description='"r" (Pearson) or "z" (Fisher)')
    files: Text | None = Field(None, description="text in quotes")


def read_settings(folder: Path, keywords: Mapping[str, Any], findings: Findings) -> Settings:
    """The file's valid settings, overridden by the keywords that are not None."""
    stated: dict[str, tuple[Any, list[Path]]] = {}
    for path in sorted(folder.iterdir()):
        if path.name.lower() in ("cohort.toml", "cohort.toml.txt"):
            with findings.about(path):
                stated |= {key.lower(): (value, [path]) for key, value in _parse(path).items()}
    stated |= {key: (value, []) for key, value in keywords.items() if value is not None}
    settings: dict[str, Any] = {}
    for key, (value, origin) in stated.items():
        with findings.about(*origin):
            settings[key] = _validated(key, value)
    atlas = settings.get("atlas")
    if isinstance(atlas, str) and atlas.lower() not in AAL_SIZES:
        path = user_path(atlas)
        given_here = keywords.get("atlas") is not None and path.is_file()
        settings["atlas"] = str(path if given_here else folder / path)
    return Settings.model_construct(**settings)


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


def _validated(key: str, value: Any) -> Any:
    """One key at a time, so that each problem is listed and the valid keys still apply."""
    if key not in (keys := Settings.model_fields):
        raise InputError(f"There is no key {key!r}. The keys are {', '.join(keys)}.")
    try:
        return getattr(Settings.model_validate({key: value}), key)
    except ValidationError:
        raise InputError(f"{key} must be {keys[key].description}, not {value!r}.") from None
