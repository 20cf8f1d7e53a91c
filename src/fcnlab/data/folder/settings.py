"""The optional ``cohort.toml``."""

import tomllib
from collections.abc import Container, Mapping
from numbers import Real
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, InstanceOf, ValidationError

from fcnlab.data.atlas import AAL_SIZES, Atlas
from fcnlab.data.cohort import STANDARD
from fcnlab.data.folder.files import IMAGE_SUFFIXES, reading, user_path
from fcnlab.data.folder.images import PRESETS, TR_RANGE
from fcnlab.data.folder.names import Key, owners
from fcnlab.data.folder.remarks import Remarks
from fcnlab.errors import InputError

COLUMNS = (*STANDARD, "file", "visit", "date", "image")


Text = Annotated[
    str, Field(min_length=1), BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)
]
Cell = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Real) else v)]
Names = Annotated[
    tuple[Cell, ...],
    Field(min_length=1, description='names, such as ["A", "B"]'),
    BeforeValidator(lambda names: names if isinstance(names, list | tuple | set) else [names]),
]
Preset = Annotated[
    str, Field(pattern=f"(?i)^({'|'.join(PRESETS)}|none)$"), AfterValidator(str.lower)
]
Spans = Annotated[str, Field(pattern=r"^( *[1-9]\d{0,4} *(- *[1-9]\d{0,4} *)?(,|$))+$")]
Column = Annotated[str, Field(pattern=f"^({'|'.join(COLUMNS)})$")]


class Settings(BaseModel, frozen=True):
    """The keys of ``cohort.toml``, which ``load_cohort`` describes."""

    name: Text = "your cohort"
    ids_are_distinct: bool = Field(False, strict=True, description="true or false")
    patients: Names = ()
    controls: Names = ()
    covariates: Names = ()
    undiagnosed: bool = Field(False, strict=True, description="true or false")
    max_fd: float | None = Field(None, gt=0, strict=True, description="millimetres, such as 0.2")
    table: Text | None = None
    columns: dict[Column, Text] = Field({}, description=f"headings for {', '.join(COLUMNS)}")
    codes: dict[Text, dict[Cell, Cell]] = Field(
        {}, description='such as { sex = { 1 = "M", 2 = "F" } }'
    )
    files: Text | None = None
    stack: Text | None = None
    variable: Text | None = None
    atlas: Text | InstanceOf[Atlas] | None = None
    regions: Spans | None = Field(None, description='places from 1, such as "1-90,95"')
    regions_in: Literal["rows", "columns"] | None = Field(None, description='"rows" or "columns"')
    matrices: Literal["r", "z"] | None = Field(None, description='"r" (Pearson) or "z" (Fisher)')
    tr: float | None = Field(
        None, ge=TR_RANGE[0], le=TR_RANGE[1], strict=True, description="seconds, such as 3.0"
    )
    preset: Preset | None = Field(None, description=f"{', '.join(PRESETS)} or none")

    @property
    def places(self) -> list[int]:
        """The indices that ``regions`` stands for."""
        spans = [span.split("-") for span in (self.regions or "").split(",") if span]
        return [index for span in spans for index in range(int(span[0]) - 1, int(span[-1]))]

    @property
    def atlas_is_image(self) -> bool:
        return str(self.atlas).lower().endswith(IMAGE_SUFFIXES)

    def record(self, people: Container[Key]) -> dict[str, Any]:
        """What was set, for JSON. A path keeps its last part, less any of these people's ids."""
        atlas = self.atlas.name if isinstance(self.atlas, Atlas) else self.atlas
        record = self.model_copy(update={"atlas": atlas}).model_dump(
            mode="json", exclude_defaults=True
        )
        for key in record.keys() & {"table", "stack", "atlas", "files"}:
            record[key] = PureWindowsPath(record[key]).name if key != "files" else record[key]
            for text in owners(Path(record[key]), people).values():
                record[key] = record[key].replace(text, "ID")
        return record


def read_settings(folder: Path | None, keywords: Mapping[str, Any], remarks: Remarks) -> Settings:
    """The file's valid settings, overridden by the keywords; ``more_covariates`` adds to them."""
    stated: dict[str, tuple[Any, list[str]]] = {}
    for path in sorted(folder.iterdir()) if folder else []:
        if path.name.lower() in ("cohort.toml", "cohort.toml.txt"):
            with remarks.about(path.name):
                stated |= {key.lower(): (value, [path.name]) for key, value in _parse(path).items()}
    keywords = dict(keywords)
    more = keywords.pop("more_covariates", None) or ()
    stated |= {key: (value, []) for key, value in keywords.items() if value is not None}
    settings: dict[str, Any] = {}
    for key, (value, origin) in stated.items():
        with remarks.about(*origin):
            settings[key] = validated(key, value)
    settings["covariates"] = tuple(dict.fromkeys([*settings.get("covariates", ()), *more]))
    atlas = settings.get("atlas")
    if folder and isinstance(atlas, str) and atlas.lower() not in AAL_SIZES:
        path = user_path(atlas)
        given_here = keywords.get("atlas") is not None and path.is_file()
        settings["atlas"] = str(path if given_here else folder / path)
    return Settings.model_construct(**settings)


def validated(key: str, value: Any) -> Any:
    """One key at a time, so that each problem is listed and the valid keys still apply."""
    if key not in (keys := Settings.model_fields):
        raise InputError(f"There is no key {key!r}. The keys are {', '.join(keys)}.")
    try:
        return getattr(Settings.model_validate({key: value}), key)
    except ValidationError:
        expected = keys[key].description or "text in quotes"
        raise InputError(f"{key} must be {expected}, not {value!r}.") from None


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
