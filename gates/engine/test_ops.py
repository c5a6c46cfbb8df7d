"""Every op, in every form: the engines agree, real compilers take it, and it computes what NumPy says."""

import functools
import inspect
import sys

import pytest

from pytest_rocke.checks.lowering import HIP, Finding, assert_same
from pytest_rocke.plugin import engines
from pytest_rocke.plugin.summary import count
from rocke import IRBuilder, parse, serialize
from rocke.core.backend import get_engine
from rocke.core.builder.matrix import Matrix
from rocke.core.lowering.templates import facts_for
from rocke.core.refusal import is_refusal
from rocke.core.verify import Verifier
from rocke.data.flavors import FLAVORS
from rocke.data.ops import OPS, matrix
from rocke.data.targets import compiler_knows
from rocke.runtime import Source, Unsupported, open_device

from .ops.harness import ARCHS, SAMPLES, Batch, batch_of, batches, kernels

NEWEST = "llvm23"  # of the flavors that have a compiler
# Samples that the compilers get wrong. tests/runtime/machine_code/test_compiler_bugs.py pins each.
MISCOMPILED = {"fmul(bf16": ["gfx1250"]}

every_isa = pytest.mark.parametrize("arch", ARCHS)
both_languages = pytest.mark.parametrize("lang", ["llvm", HIP])


_texts = {}


def lower(engine, kernel, arch, flavor, lang, **options):
    """Several gates read each text, and HIP's is the same at every flavor."""
    key = engine.name, kernel, arch, HIP if lang == HIP else flavor, *options.items()
    if key not in _texts:
        if lang == HIP:
            text = engine.lower_hip(kernel, arch=arch, **options)
        else:
            text = engine.lower_llvm(kernel, arch=arch, flavor=flavor, **options)
        _texts[key] = sys.intern(str(text))  # engines that agree then share one copy
    return _texts[key]


@every_isa
@both_languages
@pytest.mark.rocke(needs=["cpp"])
def test_engines_agree_on_every_op(request, arch, flavor, lang):
    options = {"locations": True} if flavor == NEWEST else {}
    for kernel in kernels(arch, flavor, lang):
        texts = [lower(get_engine(name), kernel, arch, flavor, lang, **options) for name in ("python", "cpp")]
        assert_same(*texts, f"the engines differ on {arch} at {flavor}", ("python", "cpp"))
        count(request.node, "compared between engines", "kernels of op samples")


@every_isa
def test_every_op_survives_serialization(pytestconfig, arch):
    engine = engines.quickest(pytestconfig)
    for kernel in kernels(arch, NEWEST):
        parsed = engine.lower_llvm(parse(serialize(kernel)), arch=arch, flavor=NEWEST)
        assert_same(
            lower(engine, kernel, arch, NEWEST, "llvm"), parsed, "parsing changed the kernel", ("built", "parsed")
        )


@every_isa
@both_languages
def test_compiler_links_every_op(pytestconfig, arch, flavor, lang, toolchain):
    engine = engines.quickest(pytestconfig)
    for kernel in kernels(arch, flavor, lang):
        toolchain.compile_or_skip(lower(engine, kernel, arch, flavor, lang), arch, lang)


@every_isa
@pytest.mark.parametrize("lang", ["llvm", pytest.param(HIP, marks=pytest.mark.rocke(needs=[NEWEST]))])
@pytest.mark.rocke(needs=["cpp", "emulator"])
def test_every_op_computes_what_numpy_says(request, arch, lang):
    device = open_device(arch, kind="emulator")
    runnable = [batch for batch in batches(arch, NEWEST, lang) if not batch.samples[0].beyond]
    mistakes = []
    for batch in runnable:
        text = lower(get_engine("cpp"), batch.kernel, arch, NEWEST, lang, locations=True)
        mistakes += batch.mistakes(device.load_lowered(batch.kernel, Source(lang, text, flavor=NEWEST)))
    assert not mistakes, "\n".join(mistakes)
    for _ in (sample for batch in runnable for sample in batch.samples):
        count(request.node, "emulated", "op samples")


@every_isa
@both_languages
@pytest.mark.rocke(needs=["machine_code"])
def test_every_op_is_right_as_machine_code(request, arch, flavor, lang, toolchain):
    device = open_device(arch, kind="emulator", level="machine")
    mistakes = []
    for batch in (batch for batch in batches(arch, flavor, lang) if not batch.samples[0].beyond):
        text = lower(engines.quickest(request.config), batch.kernel, arch, flavor, lang)
        source = Source(lang, text, flavor=flavor, image=toolchain.code_or_skip(text, arch, lang).image)
        mistakes += batch.mistakes(device.load_lowered(batch.kernel, source))
        for _ in batch.samples:
            count(request.node, "run as machine code", "op samples")
    mistakes = [
        line
        for line in mistakes
        if not any(line.startswith(name) and arch in archs for name, archs in MISCOMPILED.items())
    ]
    if mistakes:
        raise Finding("\n".join([f"the machine code of {toolchain.description} is wrong", *mistakes]), mistakes[0])


@pytest.mark.rocke(needs=["emulator"])
@pytest.mark.parametrize("sample", [sample for sample in SAMPLES if sample.beyond], ids=lambda sample: sample.name)
def test_what_is_declared_beyond_the_emulator_is(sample):
    arch = next(arch for arch in ARCHS if sample.exists(arch, NEWEST))
    batch = batch_of((sample,), arch)
    with pytest.raises(Unsupported):
        batch.mistakes(open_device(arch, kind="emulator", level="ir").load(batch.kernel, flavor=NEWEST))


@every_isa
def test_an_op_is_refused_where_it_does_not_exist(arch, flavor, engine):
    def is_refused(sample):
        try:
            engine.lower_llvm(batch_of((sample,), arch).kernel, arch=arch, flavor=flavor)
        except Exception as error:
            return is_refusal(error)
        return False

    assert [sample.name for sample in SAMPLES if not sample.exists(arch, flavor) and not is_refused(sample)] == []


def test_samples_reach_every_builder_method():
    """The matrix methods have gates of their own."""
    called = set()

    class RecordingBuilder(IRBuilder):
        def __getattribute__(self, name):
            called.add(name)
            return super().__getattribute__(name)

    for sample in SAMPLES:
        if arch := next((arch for arch in ARCHS if sample.exists(arch, NEWEST)), None):
            Batch((sample,), arch, RecordingBuilder)
    methods = {name for name, _ in inspect.getmembers(IRBuilder, inspect.isfunction) if name[0] != "_"}
    unreached = methods - vars(Matrix).keys() - called
    assert not unreached, f"no sample calls {', '.join(sorted(unreached))}"


@both_languages
def test_samples_reach_every_form_of_every_row(lang):
    """With the gates above: no template goes uncompiled, but for what only llvm24, which has no compiler, needs."""
    unused = {
        (row.name, form)
        for row in OPS.values()
        for form in getattr(row, lang)
        if isinstance(form.outcome, str) and row not in matrix.ROWS
    }
    unused |= {(row.name, None) for row in OPS.values() if row not in matrix.ROWS}
    for arch in ARCHS:
        for flavor in (name for name in FLAVORS if compiler_knows(name, arch) and (lang != HIP or name == NEWEST)):
            used = {each for kernel in kernels(arch, flavor, lang) for each in resolved_ops(kernel)}
            for resolved in used:
                facts = facts_for(resolved, lang, arch, HIP if lang == HIP else flavor)
                form = next((form for form in getattr(resolved.row, lang) if all(map(facts.holds, form.guard))), None)
                assert form or resolved.row.handler, f"{resolved.row.name} has no {lang} form for {arch}"
                unused -= {(resolved.row.name, form), (resolved.row.name, None)}
    listed = sorted(f"{name}: {form and form.outcome!r}" for name, form in unused)
    assert not listed, "\n".join(listed)


@functools.cache
def resolved_ops(kernel):
    return set(Verifier(kernel, stop_at_first=True).resolved.values())
