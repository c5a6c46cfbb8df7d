"""Choose among an autotuner's configs without timing them."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any

from triton.compiler.errors import CompileTimeAssertionFailure

from rocke import unwritten
from rocke.data.targets import MAX_THREADS_PER_BLOCK, TARGETS

from ..errors import KernelFault, Unsupported
from . import internals
from .session import Session
from .tensors import array_of


def tune(
    session: Session, tuner: Any, run: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """`run` is Triton's own, which prunes the configs, asks for their times and launches the best."""
    __tracebackhide__ = True
    first = tuner.configs[0]
    if session.only_compiles or (session.takes_configs and not options.keys().isdisjoint(first.kwargs)):
        return _launch_named_config(tuner, arguments, options)
    if session.tuning == "all":
        tuner.cache.clear()  # other arguments may show other faults
    fitting: list[Any] = []

    def judge(config: Any, try_out: Callable[[], Any]) -> float:
        __tracebackhide__ = True
        if (fitting and session.tuning == "first") or not _fits(session, tuner, config, arguments, options):
            return math.inf
        if session.tuning == "all":
            with _naming(tuner, config), _restoring([*arguments, *options.values()]):
                try_out()
        fitting.append(config)
        return len(fitting)

    with internals.judging_configs(tuner, judge):
        return run(tuner, *arguments, **options)


def _launch_named_config(tuner: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """With `load_triton`, the caller may pass a config's keywords."""
    __tracebackhide__ = True
    matching = (
        each for each in tuner.configs if all(options.get(key, value) == value for key, value in each.kwargs.items())
    )
    config = next(matching, tuner.configs[0])
    options = config.all_kwargs() | options
    if not options.get("warmup"):
        _call_hook(tuner, config, arguments, options)
    return tuner.fn.run(*arguments, **options)


def _call_hook(tuner: Any, config: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    if config.pre_hook:
        config.pre_hook(dict(zip(tuner.arg_names, arguments, strict=False)) | options)


def _fits(session: Session, tuner: Any, config: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """On a GPU, the autotuner passes over the others."""
    target = TARGETS[session.arch]
    options = options | config.all_kwargs()
    try:
        with _restoring([*arguments, *options.values()] if config.pre_hook else []):
            _call_hook(tuner, config, arguments, options)  # it may set a descriptor's block shape
        about = tuner.fn.run(*arguments, **(options | {"warmup": True})).metadata
    except CompileTimeAssertionFailure:
        return False
    needs = {
        "bytes of LDS": (about.shared, target.lds_bytes),
        "threads": (about.num_warps * about.warp_size, MAX_THREADS_PER_BLOCK),
    }
    for what, (needed, most) in needs.items():
        if needed > most:
            reason = f"{tuner.base_fn.__name__} with {config} needs {needed:,} {what}; {target.name} has {most:,}"
            session.unfit[reason] = None
    return all(needed <= most for needed, most in needs.values())


@contextlib.contextmanager
def _naming(tuner: Any, config: Any) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except (KernelFault, Unsupported) as error:
        error.add_note(f"\nThis is {tuner.base_fn.__name__} with the autotune config {config}.")
        raise


def _tensors(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple):
            yield from _tensors(value)
        elif hasattr(value, "data_ptr"):
            yield value
        elif hasattr(value, "block_shape"):  # a tensor descriptor
            yield value.base


@contextlib.contextmanager
def _restoring(values: list[Any]) -> Iterator[None]:
    """So that each config starts from the same inputs."""
    __tracebackhide__ = True
    arrays = [array for array in map(array_of, _tensors(values)) if array.flags.writeable]
    owners = (unwritten.owner_of(array) for array in arrays)
    arrays += [owner.written for owner in owners if isinstance(owner, unwritten.Storage)]
    saved = [(array, array.copy()) for array in arrays]
    yield
    for array, contents in saved:
        array[...] = contents
