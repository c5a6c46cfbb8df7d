"""Compilers: the usual one judges, and the assembly of each kernel that it accepts stays in assembly/."""

from rocke.toolchain import find_compiler


class KeepsAssembly:
    def __init__(self, flavor, folder):
        self.compiler, self.folder = find_compiler(flavor), folder / flavor
        self.missing, self.description = self.compiler.missing, self.compiler.description

    def verdict(self, text, arch, lang="llvm"):
        verdict = self.compiler.verdict(text, arch, lang)
        if verdict.code:
            self.folder.mkdir(parents=True, exist_ok=True)
            for kernel in verdict.code.kernels:
                (self.folder / f"{kernel}-{arch}-{lang}.s").write_text(verdict.code.assembly)
        return verdict


def pytest_rocke_compiler(config, flavor):
    return KeepsAssembly(flavor, config.rootpath / "assembly")
