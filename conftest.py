"""The requirements of this repository's own tests, beyond those that the plugin knows."""

import subprocess
import sys


def package_index():
    command = [sys.executable, "-m", "pip", "index", "versions", "--retries=0", "--timeout=10", "nanobind"]
    return "pip cannot reach a package index" if subprocess.run(command, capture_output=True).returncode else None


def pytest_rocke_requirements():
    return {"index": package_index}
