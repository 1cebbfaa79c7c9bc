"""Methods and models by name."""

import dataclasses
import importlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from cutis.errors import InputError, UsageError, naming_faults
from cutis.learn.bundled import FOLDER
from cutis.learn.evaluation.guests import import_method
from cutis.learn.model import Method, Model
from cutis.learn.model_file import NOT_A_MODEL, ModelFile
from cutis.learn.trial import try_out
from cutis.tables.values import as_number, as_yes_no

# Imported on demand, since some bring in Numba or scikit-learn.
METHODS = {
    "outline-net": "cutis.learn.outliner:OutlineNet",
    "photo-head": "cutis.lesions.classifier:PhotoHead",
    "photo-net": "cutis.lesions.classifier:PhotoNet",
    "photo-blend": "cutis.lesions.classifier:PhotoBlend",
    "lesion-knn": "cutis.lesions.knn:LesionKnn",
    "flat-knn": "cutis.lesions.knn:LesionKnn",
    "skin-head": "cutis.skin.finder:SkinHead",
    "patch-head": "cutis.eczema.patch_head:PatchHead",
    "eczema-svm": "cutis.eczema.svm:EczemaSvm",
    "coin-flip": "cutis.eczema.comparators:TrivialRule",
    "all-eczema": "cutis.eczema.comparators:TrivialRule",
    "no-eczema": "cutis.eczema.comparators:TrivialRule",
    "colour-kmeans": "cutis.eczema.comparators:ColourKMeans",
    "texton-knn": "cutis.eczema.comparators:TextonKnn",
    "maxtree-gbm": "cutis.infections.maxtree_gbm:MaxTreeGbm",
    "small-cnn": "cutis.infections.small_cnn:SmallCnn",
    "vgg16": "cutis.infections.vgg16:Vgg16",
    "nevus-cnn": "cutis.moles.nevus_cnn:NevusCnn",
    "table-bayes": "cutis.differential.bayes:TableBayes",
    "relieff-knn": "cutis.differential.knn:ReliefKnn",
    "table-knn": "cutis.differential.knn:ReliefKnn",
}
_PRESETS: dict[str, dict[str, Any]] = {
    "flat-knn": {"tree": "flat"},
    "table-knn": {"features": 0},
    "all-eczema": {"share": 1.0},
    "no-eczema": {"share": 0.0},
}
BUNDLED = {path.stem: path for path in sorted(FOLDER.glob("*.cutis"))}


def is_method(name: str) -> bool:
    """One of `METHODS`, or a researcher's own `module:Class`."""
    module, colon, attribute = name.partition(":")
    return name in METHODS or (bool(colon) and all(part.isidentifier() for part in [*module.split("."), attribute]))


def make_method(name: str, settings: Mapping[str, Any] | None = None) -> Method:
    """Settings may be text, as typed after `--set`."""
    settings = _PRESETS.get(name, {}) | dict(settings or {})
    if not is_method(name):
        raise UsageError(f'There is no method "{name}". There are: {", ".join(METHODS)}.')
    if name not in METHODS:
        return import_method(name, {key: _literal(value) for key, value in settings.items()})
    made = _method_class(name)
    defaults = settings_of(made())
    typed = {}
    for key, value in settings.items():
        if (key := key.replace("-", "_")) not in defaults:
            raise UsageError(f'{name} has no setting "{key}". It has: {", ".join(defaults)}.')
        typed[key] = _as_type_of(defaults[key], key, value) if isinstance(value, str) else value
    return made(**typed)


def parse_settings(pairs: Sequence[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise UsageError(f'A setting is written KEY=VALUE, not "{wrong[0]}".')
    return dict(pair.split("=", 1) for pair in pairs)


def settings_of(method: Any) -> dict[str, Any]:
    return dataclasses.asdict(method)


def read_model_file(name: str | Path) -> ModelFile:
    """A `.cutis` file, or a bundled model by its name."""
    if str(name) in BUNDLED and not Path(name).is_file():
        return ModelFile.read(BUNDLED[str(name)])
    if not Path(name).exists():
        raise InputError(f"{name}: no such model file. The bundled models are {', '.join(BUNDLED)}.")
    return ModelFile.read(Path(name))


def load_model(source: str | Path | ModelFile) -> Model:
    """A trained model, ready to `predict`."""
    file = source if isinstance(source, ModelFile) else read_model_file(source)
    with naming_faults("The model" if source is file else source, NOT_A_MODEL):
        if file.card.method not in METHODS:
            raise InputError(f'its method "{file.card.method}" is not in this version of Cutis')
        method = _method_class(file.card.method)
        if method.reads_tables != (file.card.kind == "table"):
            raise InputError(f'a {file.card.method} model cannot be of the kind "{file.card.kind}"')
        model = method.load(file.card.classes, file.parts)
        if not file.is_bundled:
            try_out(model, method)
        return model


def _method_class(name: str) -> type[Method]:
    module, attribute = METHODS[name].split(":")
    made: type[Method] = getattr(importlib.import_module(module), attribute)
    return made


def _as_type_of(default: object, key: str, text: str) -> object:
    if isinstance(default, str):
        return text
    try:
        value = as_yes_no(text) if isinstance(default, bool) else as_number(text)
        if value is None or value < 0 or (isinstance(default, int) and value != int(value)):
            raise ValueError(f'"{text}" is no value like {default}')
    except ValueError as error:
        raise UsageError(f"Setting {key}: {error}.") from None
    return int(value) if type(default) is int else value


def _literal(value: Any) -> Any:
    try:
        return json.loads(value)
    except (ValueError, TypeError, RecursionError):
        return value
