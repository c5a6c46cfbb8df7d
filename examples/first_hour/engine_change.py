"""With `-p engine_change`, the Python engine claims less alignment, as an edit to its source might make it."""

from rocke.core.backend import get_engine


class Changed:
    name = "python"
    lower_hip = get_engine("python").lower_hip

    def lower_llvm(self, kernel, *, arch, flavor):
        return get_engine("python").lower_llvm(kernel, arch=arch, flavor=flavor).replace("align 4", "align 2", 1)


def pytest_rocke_engines():
    return [Changed()]
