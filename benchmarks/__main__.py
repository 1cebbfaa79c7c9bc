"""Time every feature beside its peers. docs/speed.md gives the method."""

import argparse
import compileall
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import cutis
from benchmarks import features, tables
from benchmarks.cases import ROOT
from benchmarks.measure import cases_of

FEATURES = [module.name for module in pkgutil.iter_modules(features.__path__)]
RESULTS, PAGE = ROOT / "benchmarks/results", ROOT / "docs/speed.md"
# With these, a benchmark would back up, restore and sync the user's own stores.
_REAL_STORES = ("CUTIS_DATABASE_URL", "CUTIS_S3_BUCKET", "CUTIS_BACKUPS", "CUTIS_ORIGIN", "CUTIS_HUB_TOKEN")


def parse():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(FEATURES)}")
    parser.add_argument("--seed", type=int, default=0, help="draws the photos and tables")
    parser.add_argument("--far", action="store_true", help="only the cases with a goal at 40 to 500 times the size")
    parser.add_argument("--smoke", action="store_true", help="tiny sizes and one round; nothing is saved")
    parser.add_argument("--saved", action="store_true", help="run nothing, and use the saved results")
    parser.add_argument("--write", action="store_true", help="rewrite the tables in docs/speed.md")
    given = parser.parse_args()
    if unknown := set(given.names) - set(FEATURES):
        parser.error(f"there is no feature {min(unknown)}. There are: {', '.join(FEATURES)}")
    if given.smoke and (given.write or given.saved):
        parser.error("--smoke has no figures to keep")
    return given


def run(name, path, given):
    path.unlink(missing_ok=True)
    options = json.dumps({"seed": given.seed, "smoke": given.smoke, "far": given.far})
    environment = {key: value for key, value in os.environ.items() if key not in _REAL_STORES}
    command = [sys.executable, "-m", "benchmarks.measure", name, path, options]
    return subprocess.run(command, cwd=ROOT, env=environment).returncode == 0


def load(folder, names):
    return {name: json.loads(path.read_text()) for name in names if (path := folder / f"{name}.json").exists()}


def main(given, results):
    folder = results / "far" if given.far else results
    compileall.compile_dir(Path(cutis.__file__).parent, quiet=1)  # as pip does, unless the install is editable
    folder.mkdir(parents=True, exist_ok=True)
    names = [name for name in given.names or FEATURES if not given.far or any(case.far for case in cases_of(name))]
    failed = [] if given.saved else [name for name in names if not run(name, folder / f"{name}.json", given)]
    print(tables.as_text(load(folder, names)))
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")
    if given.write:
        saved = load(results, FEATURES)
        if lacking := [name for name in FEATURES if name not in saved or not saved[name]["complete"]]:
            sys.exit(f"Nothing was written. First run: python -m benchmarks {' '.join(lacking)}")
        page = tables.rewritten(PAGE.read_text(encoding="utf-8"), saved, load(results / "far", FEATURES))
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    arguments = parse()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, Path(scratch) if arguments.smoke else RESULTS)
