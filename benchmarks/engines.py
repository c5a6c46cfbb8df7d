"""Time both engines against llvmlite and xDSL on one chain of float adds and multiplies.

    pip install llvmlite xdsl
    python benchmarks/engines.py [--ops 20000 200000] [--repeat 5]

Every sample is a fresh interpreter with the garbage collector on, and the contenders take turns. Figures are CPU time
and peak memory, best of the repeats. Our "lower" includes verifying, as it always does.
"""

import argparse
import contextlib
import functools
import json
import resource
import subprocess
import sys
import time

SECONDS = {}
DESTINATION = {"arch": "gfx942", "flavor": "llvm22"}


@contextlib.contextmanager
def timed(phase):
    start = time.process_time()
    yield
    SECONDS[phase] = time.process_time() - start


def chain(ops, first, second, add, multiply):
    for index in range(ops):
        first = (multiply if index % 2 else add)(first, second)
    return first


def build(ops):
    from rocke import F32, IRBuilder, PtrType

    with timed("build"):
        b = IRBuilder("chain")
        out = b.param("out", PtrType(F32, "global"))
        b.store(chain(ops, b.param("x", F32), b.param("y", F32), b.fadd, b.fmul), out)
    return b.kernel


def python(ops):
    from rocke import verify
    from rocke.core.backend import get_engine

    kernel = build(ops)
    with timed("lower"):
        text = get_engine("python").lower_llvm(kernel, **DESTINATION)
    with timed("verify"):
        assert not verify(kernel)
    return text


def python_parse(ops):
    from rocke import parse, serialize

    text = serialize(build(ops))
    with timed("parse"):
        parse(text)
    return text


def from_text(engine, ops):
    from rocke import serialize
    from rocke.core.backend import get_engine

    warm_up, text = serialize(build(2)), serialize(build(ops))
    get_engine(engine).lower_serialized(warm_up, **DESTINATION)  # loads the extension
    with timed("text to text"):
        return get_engine(engine).lower_serialized(text, **DESTINATION)


def from_kernel(engine, ops):
    """What a user does: the chain, and then the first gfx942 case of each bundled family."""
    import rocke.instances
    from rocke.core.backend import get_engine

    lower = functools.partial(get_engine(engine).lower_llvm, **DESTINATION)
    lower(build(2))  # loads the extension
    kernel = build(ops)
    with timed("chain"):
        text = lower(kernel)
    families = [getattr(rocke.instances, name) for name in rocke.instances.__all__]
    cases = [[case for case in family.cases if case.arch == DESTINATION["arch"]] for family in families]
    kernels = [each[0].kernel for each in cases if each and not each[0].refusal(DESTINATION["flavor"])]
    with timed("bundled"):
        for kernel in kernels:
            lower(kernel)
    return text


def llvmlite(ops):
    from llvmlite import ir

    with timed("build"):
        module = ir.Module()
        function = ir.Function(module, ir.FunctionType(ir.FloatType(), [ir.FloatType()] * 2), "chain")
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(chain(ops, *function.args, builder.fadd, builder.fmul))
    with timed("print"):
        return str(module)


def xdsl(ops):
    from xdsl.context import Context
    from xdsl.dialects import arith, builtin, func
    from xdsl.ir import Block, Region
    from xdsl.parser import Parser

    block = Block(arg_types=[builtin.f32] * 2)

    def appending(kind):
        def append(first, second):
            block.add_op(op := kind(first, second))
            return op.result

        return append

    block.add_op(func.ReturnOp(chain(ops, *block.args, appending(arith.AddfOp), appending(arith.MulfOp))))
    module = builtin.ModuleOp([func.FuncOp("chain", ([builtin.f32] * 2, [builtin.f32]), Region(block))])
    with timed("verify"):
        module.verify()
    text, context = str(module), Context()
    for dialect in (builtin.Builtin, func.Func, arith.Arith):
        context.load_dialect(dialect)
    with timed("parse"):
        Parser(context, text).parse_module()
    return text


CONTENDERS = {
    "python": python,
    "python parser": python_parse,
    "python from text": lambda ops: from_text("python", ops),
    "cpp from text": lambda ops: from_text("cpp", ops),
    "python from a KernelDef": lambda ops: from_kernel("python", ops),
    "cpp from a KernelDef": lambda ops: from_kernel("cpp", ops),
    "llvmlite": llvmlite,
    "xdsl": xdsl,
}

# What is compared, the target ratio, and the phases that add up to ours and to the peer's.
RACES = [
    ("build + lower, against llvmlite", 1, ("python", "build", "lower"), ("llvmlite", "build", "print")),
    ("verify, against xDSL", 5, ("python", "verify"), ("xdsl", "verify")),
    ("parse, against xDSL", 5, ("python parser", "parse"), ("xdsl", "parse")),
    (
        "C++ from a KernelDef, against Python",
        3,
        ("cpp from a KernelDef", "chain"),
        ("python from a KernelDef", "chain"),
    ),
    ("C++ text to text, against Python", 10, ("cpp from text", "text to text"), ("python from text", "text to text")),
]


def sample(name, ops):
    return json.loads(subprocess.check_output([sys.executable, __file__, "--child", name, "--ops", str(ops)]))


def report(ops, repeat):
    rounds = [{name: sample(name, ops) for name in CONTENDERS} for _ in range(repeat)]

    def best(name, *phases):
        return min(sum(each[name][phase] for phase in phases) for each in rounds)

    print(f"{ops:,} ops")
    for title, target, ours, theirs in RACES:
        mine, peer = best(*ours) * 1e6 / ops, best(*theirs) * 1e6 / ops
        print(f"  {title:36} {mine:6.2f} against {peer:6.2f} us/op: {peer / mine:5.1f} times as fast (target {target})")
    mine, peer = (best(f"{engine} from a KernelDef", "bundled") * 1e3 for engine in ("cpp", "python"))
    print(f"  the same for the bundled kernels: {mine:.0f} against {peer:.0f} ms: {peer / mine:.1f} times (target 3)")
    print("  peak MB:", ", ".join(f"{name} {best(name, 'kilobytes') / 1024:.0f}" for name in CONTENDERS))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ops", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--child", choices=CONTENDERS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        assert CONTENDERS[options.child](options.ops[0]).count("\n") >= options.ops[0], "some ops were not printed"
        print(json.dumps(SECONDS | {"kilobytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}))
        return
    for ops in options.ops:
        report(ops, options.repeat)


if __name__ == "__main__":
    main()
