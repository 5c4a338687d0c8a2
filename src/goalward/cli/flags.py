"""Every setting as a flag. Values stay text here, and `settings` reads them as it reads a file's."""

import dataclasses
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from goalward.settings.schema import FIELDS
from goalward.settings.values import Flag


def _flag(field: dataclasses.Field[Any]) -> tuple[str, Any, Any]:
    kind = field.metadata["kind"]
    described = tyro.conf.arg(metavar=kind.metavar, help=field.metadata["help"], help_behavior_hint="")
    return field.name, Annotated[(bool if isinstance(kind, Flag) else str) | None, described], None


if TYPE_CHECKING:
    SettingFlags = Any
else:
    _flags = [_flag(field) for name, field in FIELDS.items() if name not in ("env", "custom")]
    _class = dataclasses.make_dataclass("SettingFlags", _flags, frozen=True)
    _class.__doc__ = "Unset settings come from --config, then from the preset and the kind of environment."
    SettingFlags = Annotated[_class, tyro.conf.OmitArgPrefixes]
