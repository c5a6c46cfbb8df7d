"""The page under a keyboard, a mouse and a finger, in Chromium."""

import shutil

import pytest

from pytest_rocke.receipts import Receipt, Result
from pytest_rocke.report.sections import GATES
from pytest_rocke.results.format import GoldenChange, Goldens, Verdict
from rocke.data.targets import DEFAULT_TARGETS

from .conftest import OFFLINE, Report
from .test_page import gate

pytestmark = pytest.mark.rocke(needs=["chromium", "playwright"])

FAMILIES = ("add", "flash_attention_with_a_paged_cache", "scan")
FAILING = {("scan", "gfx1250", "numerics"), ("add", "gfx1201", "numerics")}
SQUARE = "add on gfx1201, numerics: 1 failed"
LONG = "no compiler for llvm24; there is no release to install, so name a build with --rocke-compiler=llvm24=DIR"

# Text that leaves its card, or that is broken into three or more lines of a few letters each.
BADLY_SET = """() => {
  const found = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = texts.nextNode()); ) {
    const range = new Range();
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    if (!box.width || !text.data.trim()) continue;
    const card = text.parentElement.closest("section, #checked div, header").getBoundingClientRect();
    if (box.right > card.right + 1 && !text.parentElement.closest(".wide")) found.push(`outside: ${text.data}`);
    if (range.getClientRects().length > 2 && box.width < 90) found.push(`slivers: ${text.data}`);
  }
  return found;
}"""
IS_ON_TOP = """(element) => {
  const box = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


def result(name, family, target):
    if (family, target, name) in FAILING:
        return gate(name, family, target, "failed", message=f"{family}-{target}: values are off", executed=["emulator"])
    verdict = Verdict("llvm22", target, "llvm", "accepted", resources={"vgprs": 24, "scratch_bytes": 0})
    return gate(name, family, target, verdicts=[verdict] if name == "compile" else [])


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    tests = [result(name, family, target) for name in GATES for family in FAMILIES for target in DEFAULT_TARGETS]
    tests.append(Result("tests/a_folder/test_with_a_rather_long_name.py::test_it", "skipped", 0, LONG, "llvm24"))
    goldens = Goldens(changes=[GoldenChange([f"-{LONG}", "+new"], ["families/scan.ll for gfx942"])])
    receipt = Receipt(1, tests=tests, goldens=goldens, compilers={"llvm24": LONG}, revision="0" * 40)
    return Report(tmp_path_factory.mktemp("receipts")).write(receipt).page.as_uri()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())


def opened(browser, address, **settings):
    with browser.new_context(offline=True, **settings) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.goto(address)
        yield page
        assert not errors


@pytest.fixture
def page(browser, address):
    yield from opened(browser, address)


@pytest.fixture
def phone(browser, address):
    yield from opened(browser, address, viewport={"width": 360, "height": 740}, has_touch=True)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def test_on_a_phone_all_text_is_readable_and_within_its_card(phone):
    phone.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert phone.evaluate(BADLY_SET) == []
    phone.add_style_tag(content="#skips .note { max-width: 40px } #runs th { min-width: 500px; text-align: right }")
    assert {each.partition(":")[0] for each in phone.evaluate(BADLY_SET)} >= {"slivers", "outside"}


def test_on_a_phone_the_grid_starts_at_a_failure_says_that_it_scrolls_and_keeps_its_names(phone):
    expect(phone.locator("#matrix .scrolls")).to_have_text("← scroll for more targets →")
    expect(phone.get_by_text("Failures on gfx1201, gfx1250.")).to_be_visible()
    phone.locator("#matrix").evaluate("(section) => section.scrollIntoView()")
    assert phone.get_by_role("link", name=SQUARE).evaluate(IS_ON_TOP)
    assert phone.locator("#matrix").get_by_role("rowheader", name="scan").evaluate(IS_ON_TOP)
    phone.get_by_role("link", name=SQUARE).focus()
    for _ in range(9):
        phone.keyboard.press("ArrowLeft")
        assert phone.locator(":focus").evaluate(IS_ON_TOP)


def test_the_grid_is_one_tab_stop_and_arrows_move_within_it(page):
    page.get_by_role("link", name="Tests", exact=True).focus()
    for key, name in [
        ("Tab", SQUARE),
        ("ArrowRight", "add on gfx1201, machine code: 1 passed"),
        ("ArrowRight", "add on gfx1250, identity: 1 passed"),
        ("End", "add on gfx1250, machine code: 1 passed"),
        ("ArrowDown", f"{FAMILIES[1]} on gfx1250, machine code: 1 passed"),
    ]:
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_accessible_name(name)
        expect(page.locator("#matrix .detail")).to_have_text(name)
    page.keyboard.press("Tab")
    expect(page.locator("#failures summary")).to_be_focused()


def test_focus_follows_a_square_back_a_link_and_show_more(page):
    square = page.get_by_role("link", name=SQUARE)
    square.press("Enter")
    expect(page.locator("#tests")).to_be_focused()
    square.press("Enter")  # the address stays as it is
    expect(page.locator("#tests")).to_be_focused()
    page.go_back()
    expect(square).to_be_focused()
    page.get_by_role("link", name="Runs").press("Enter")
    expect(page.locator("#runs")).to_be_focused()
    for first_new in (50, 100):
        page.locator("#more").press("Enter")
        expect(page.locator("#rows summary").nth(first_new)).to_be_focused()


def test_what_hovering_shows_a_tap_shows_too(page, phone):
    page.get_by_role("link", name=SQUARE).hover()
    expect(page.locator("#matrix .detail")).to_have_text(SQUARE)
    phone.get_by_role("link", name=SQUARE).tap()
    expect(phone.locator("#square")).to_have_text(SQUARE)
    expect(phone.locator("#square")).to_be_in_viewport()
    phone.locator("#resources td").first.tap()
    expect(phone.locator("#resources .detail").first).to_have_text("vgprs 24: add-gfx90a, as llvm at llvm22")


def test_the_address_the_controls_and_the_list_agree(page, address):
    def agree(fragment, count, text="", outcome="", chips=0):
        expect(page.locator("#found")).to_have_text(f"{count} of 169")
        assert page.url.partition("#")[2] == fragment
        assert (page.input_value("#text"), page.input_value("#outcome")) == (text, outcome)
        assert page.locator("#filters button").count() == chips
        assert page.locator("#rows details").count() == min(count, 50)

    page.get_by_role("link", name="Show its 2 tests").click()
    agree("cause=1", 2, chips=1)
    page.fill("#text", "scan")
    agree("cause=1&text=scan", 1, text="scan", chips=1)
    page.get_by_role("link", name="Skips").click()
    agree("skips", 169)
    page.go_back()
    agree("cause=1&text=scan", 1, text="scan", chips=1)
    page.reload()
    page.locator("#filters button").click()
    agree("text=scan", 56, text="scan")
    page.go_back()
    agree("", 169)
    page.goto(f"{address}#outcome=crashed")
    agree("outcome=crashed", 0, outcome="crashed")


def test_a_failure_s_heading_names_its_kernels_and_targets_and_the_legend_explains(page):
    expect(page.locator("#failures summary b")).to_have_text("add, scan on gfx1201, gfx1250")
    expect(page.locator("#matrix")).to_contain_text("no such test")
    expect(page.locator("#matrix")).to_contain_text("LDS stores finish before each barrier")
