"""The options for lanes, shards and receipts. What they and JUnit XML need is imported only when asked for."""

import pytest

from pytest_rocke.plugin.records import is_controller


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rocke")
    group.addoption("--rocke-lane", metavar="NAME", help="apply a CI lane of the file in the ini key rocke_lanes")
    group.addoption("--rocke-shard", metavar="I/N", help="run shard I of N, counted from 1")
    group.addoption(
        "--rocke-durations", action="append", metavar="PATH", help="balance shards by this receipt, or folder of them"
    )
    group.addoption("--rocke-receipt", metavar="FILE", help="write what was collected, run, skipped and why, as JSON")
    parser.addini("rocke_lanes", "the file of CI lanes, relative to this configuration", default="ci/lanes.yaml")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str], parser: pytest.Parser) -> None:
    if early_config.known_args_namespace.rocke_receipt is not None:
        from pytest_rocke.receipts.writer import invalidate

        invalidate(early_config)
    if early_config.known_args_namespace.rocke_lane is not None:
        from pytest_rocke.lanes.applying import apply

        apply(early_config, args, parser)


def pytest_configure(config: pytest.Config) -> None:
    option = config.option
    if is_controller(config) and config.getoption("xmlpath", None):
        from pytest_rocke.receipts.junit import Properties

        config.pluginmanager.register(Properties(), "rocke-junit")
    if any(value is not None for value in (option.rocke_lane, option.rocke_shard, option.rocke_receipt)):
        from pytest_rocke.lanes import selection

        selection.register(config)
    if option.rocke_receipt is not None:
        from pytest_rocke.receipts import writer

        writer.register(config)
