"""launch.py CONFIGURATION LANE I/N: run one shard of a lane of the project beside this file.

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


def main(configuration: str, lane: str, shard: str) -> int:
    options = [f"--config-file={configuration}", f"--rocke-lane={lane}", f"--rocke-shard={shard}"]
    options += receipt_options(lane, shard)
    if not importlib.util.find_spec("pytest_rocke"):
        sys.exit(f"there is no pytest-rocke to import with {sys.executable}; install it, or set ROCKE_PYTHON")
    from rocke.toolchain import janitor

    revision = (TREE / "REVISION").read_text(encoding="utf-8").strip()
    # The tree may be read-only, so neither bytecode nor pytest's cache goes there.
    environment = {"ROCKE_REVISION": revision, **os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    with janitor.temporary_folder() as cache:
        command = [sys.executable, "-m", "pytest", "-p", "pytest_rocke", f"--override-ini=cache_dir={cache}", *options]
        return janitor.run(command, cwd=TREE / "project", env=environment).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
