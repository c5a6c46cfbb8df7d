"""Unpack packages of Debian sid under build/sid. Nothing is installed, and the machine's own lists stay as they are.

    python benchmarks/hip_programs/debian.py

unpacks all that the tests need, and prints the folder for ROCKE_TEST_ROCM.
"""

import subprocess
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "build/sid"
ROOT = FOLDER / "root"  # stands for / in the packages
HEADERS = ("libamdhip64-dev", "librocprim-dev", "libhipcub-dev", "librocthrust-dev")
LIBRARIES = ("libamdhip64-6", "rocm-device-libs-21")
ROCRAND = ("librocrand1-tests", "librocrand1", "libc6", "libstdc++6", "libgcc-s1")


def _apt(*words):
    places = {
        "Dir::Etc::sourcelist": FOLDER / "sources.list",
        "Dir::Etc::sourceparts": "-",
        "Dir::State::Lists": FOLDER / "lists",
        "Dir::Cache": FOLDER / "cache",
        "Acquire::Languages": "none",
        "APT::Sandbox::User": "root",
    }
    options = [f"-o{name}={value}" for name, value in places.items()]
    subprocess.run(["apt-get", "-qq", *options, *words], cwd=FOLDER, stdout=subprocess.DEVNULL, check=True)


def _list_packages(kinds):
    """From the mirror that this machine uses."""
    asked = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    mirrors = subprocess.check_output(asked, text=True).split()
    mirror = next(each for each in mirrors if each.endswith("/debian/"))
    keys = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    for part in ("lists/partial", "cache/archives/partial"):
        (FOLDER / part).mkdir(parents=True, exist_ok=True)
    (FOLDER / "sources.list").write_text("".join(f"{kind} {keys} {mirror} sid main\n" for kind in kinds))
    _apt("update")


def unpack(*packages):
    if missing := [package for package in packages if not any(FOLDER.glob(f"{package}_*.deb"))]:
        _list_packages(["deb"])
        _apt("download", *missing)
        for archive in (archive for package in missing for archive in FOLDER.glob(f"{package}_*.deb")):
            subprocess.run(["dpkg", "--extract", archive, ROOT], check=True)
    return ROOT


def source(package):
    """The folder of a package's upstream source."""
    folder = ROOT / "usr/src" / package
    if not folder.is_dir():
        _list_packages(["deb", "deb-src"])
        _apt("source", "--download-only", "--tar-only", package)
        folder.mkdir(parents=True)
        (archive,) = FOLDER.glob(f"{package}_*.orig.tar.*")
        subprocess.run(["tar", "--extract", "--strip-components=1", "--file", archive], cwd=folder, check=True)
    return folder


if __name__ == "__main__":
    source("hipcub")
    print(unpack(*HEADERS, *LIBRARIES, *ROCRAND, "googletest"))
