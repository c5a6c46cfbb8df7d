"""Families: each file in kernels/ is one, and must compute the NumPy function that it is named after."""

import numpy as np

from rocke import Family, assert_close


def family_of(path):
    def check(run, arch):
        x = np.arange(64, dtype=np.float32)
        expected = getattr(np, path.stem)(x)
        run(x, grid=1, block=64)
        assert_close(x, expected)

    return Family(path.stem, lambda arch: path.read_text(), archs=["gfx942"], check=check)


def pytest_rocke_families(config):
    return [family_of(path) for path in sorted(config.rootpath.glob("kernels/*.hip"))]
