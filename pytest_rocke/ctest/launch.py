"""launch.py CONFIGURATION LANE I/N: run one shard of a lane of the project beside this file.
launch.py --audit LANES: audit the receipts, expecting the lanes in ROCKE_EXPECT, where `all` stands for LANES.

`rocke ctest` copies this file into each tree, so it must start with nothing but Python. It gives pytest public options.
"""

import importlib.util
import os
import sys
from pathlib import Path

TREE = Path(__file__).absolute().parent


def receipt_options(lane: str, shard: str) -> list[str]:
    folder = os.environ.get("ROCKE_RECEIPT_DIR")
    if not folder:
        return []
    if not Path(folder).is_absolute():
        sys.exit(f"ROCKE_RECEIPT_DIR={folder} must be an absolute path, because ctest starts each test inside the tree")
    part = os.environ.get("GTEST_SHARD_INDEX", "").strip()
    receipt = Path(folder, f"{lane}-{shard.replace('/', '-of-')}{f'-part-{part}' if part.isdecimal() else ''}.json")
    try:  # if pytest cannot even start, the audit must find neither an earlier run nor a lane that was not asked for
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_bytes(b"")
    except OSError as error:
        sys.exit(f"cannot write the receipt {receipt}: {error.strerror}")
    return [f"--rocke-receipt={receipt}"]


def run(module: str, *arguments: str) -> int:
    """Run a module of the installation in the project."""
    if not importlib.util.find_spec("pytest_rocke"):
        sys.exit(f"there is no pytest-rocke to import with {sys.executable}; install it, or set ROCKE_PYTHON")
    try:
        from rocke.toolchain import janitor
    except ImportError as error:
        found = importlib.util.find_spec("rocke")
        place = Path(found.origin).parent if found and found.origin else "nowhere"
        sys.exit(f"rocke is imported from {place}, not from the installation of pytest-rocke ({error})")
    revision = (TREE / "REVISION").read_text(encoding="utf-8").strip()
    # The tree may be read-only, so neither bytecode nor pytest's cache goes there.
    environment = {"ROCKE_REVISION": revision, **os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with janitor.temporary_folder() as cache:
        own_cache = [f"--override-ini=cache_dir={cache}"] if module == "pytest" else []
        command = [sys.executable, "-m", module, *own_cache, *arguments]
        return janitor.run(command, cwd=TREE / "project", env=environment).returncode


def main(configuration: str, lane: str, shard: str) -> int:
    options = [f"--config-file={configuration}", f"--rocke-lane={lane}", f"--rocke-shard={shard}"]
    return run("pytest", "-p", "pytest_rocke", *options, *receipt_options(lane, shard))


def audit(every_lane: str) -> int:
    if not (folder := os.environ.get("ROCKE_RECEIPT_DIR")):
        sys.exit("ROCKE_EXPECT asks for an audit, which needs receipts; set ROCKE_RECEIPT_DIR too")
    expected = os.environ["ROCKE_EXPECT"].strip()
    return run("pytest_rocke.cli", "audit", f"--expect={every_lane if expected == 'all' else expected}", folder)


if __name__ == "__main__":
    sys.exit(audit(*sys.argv[2:]) if sys.argv[1] == "--audit" else main(*sys.argv[1:]))
