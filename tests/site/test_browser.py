"""The built site, in a real browser, served from this computer."""

import io
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from beyondiid.paths import SOURCES
from beyondiid.publish import chapters

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install Chromium to run the browser tests")

QUIET = "gpu", "quic", "background-networking", "component-update", "sync"
DESKTOP, PHONE = {"width": 1366, "height": 900}, {"width": 390, "height": 800}
PAGES = [
    line.split()[-1] for line in (SOURCES / "_toc.yml").read_text().splitlines() if "/" in line
]

# Whatever pokes out of the window, unless it is inside something that scrolls.
OVERHANGING = """() => [...document.querySelectorAll("article.bd-article *")].filter(element => {
    if (!element.checkVisibility() || element.getBoundingClientRect().right <= innerWidth + 1)
        return false;
    for (let up = element; !up.matches("article.bd-article"); up = up.parentElement)
        if (up !== element && getComputedStyle(up).overflowX !== "visible") return false;
    return true;
}).map(element => element.outerHTML.slice(0, 100))"""


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address(html):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=html)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def visit(browser, address):
    """Opens a page. The test fails if that asks for anything outside the site, or missing."""
    faults, contexts = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(name, viewport=DESKTOP, **options):
        contexts.append(browser.new_context(viewport=viewport, **options))
        contexts[-1].route(lambda url: not url.startswith(address), refuse)
        page = contexts[-1].new_page()
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.goto(f"{address}{name}.html")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_sound_maths_and_fits_the_window(visit, name):
    page = visit(name)
    page.evaluate("window.MathJax?.startup?.promise")
    assert page.locator(".math mjx-container").count() == page.locator(".math").count()
    assert not page.locator("mjx-merror, mjx-mtext[style*=red]").all_inner_texts()
    # A signature may hold the ** of keyword arguments.
    texts = page.locator("article.bd-article :is(p, td, dt:not(.sig)):not(:has(code))")
    prose = " ".join(texts.all_inner_texts())
    assert not [mark for mark in ("$", "{glue", "{cite", "{numref", ":::", "**") if mark in prose]
    for viewport in DESKTOP, PHONE:
        page.set_viewport_size(viewport)
        page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
        assert not page.evaluate(OVERHANGING)


@pytest.mark.parametrize("chapter", chapters.names())
def test_the_opening_figure_moves_by_keyboard(visit, chapter):
    figure = visit(f"notebooks/{chapter}").locator("figure.result").first
    slider, image, seen = figure.get_by_role("slider"), figure.locator("img"), set()
    slider.press("Home")
    frames = int(slider.get_attribute("max")) + 1
    for _ in range(frames):
        image.evaluate("image => image.decode()")
        seen.add((image.screenshot(), figure.locator("output").inner_text()))
        slider.press("ArrowRight")
    assert frames > 2 and [len(set(part)) for part in zip(*seen, strict=True)] == [frames] * 2


def test_without_scripts_the_still_remains(visit):
    page = visit("notebooks/learning", java_script_enabled=False)
    expect(page.locator("#fig-learning-opening img")).to_be_visible()
    expect(page.get_by_role("slider")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_figure_is_dark_ink_on_white_in_either_theme(visit, scheme):
    page = visit("notebooks/learning", color_scheme=scheme)
    expect(page.locator("html")).to_have_attribute("data-theme", scheme)
    shades = imread(io.BytesIO(page.locator("#fig-learning-risk img").screenshot()))[..., :3]
    assert np.median(shades) > 0.98 and shades.min() < 0.2


def test_search_finds_a_chapter(visit):
    page = visit("book/intro")
    page.keyboard.press("Control+k")
    page.keyboard.type("sidestepping")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results a[href*='notebooks/calibration']").first).to_be_visible()


def test_the_phone_menu_leads_to_a_chapter(visit):
    page = visit("book/intro", PHONE)
    page.locator(".primary-toggle:visible").first.click()
    page.locator(".bd-links a[href*='notebooks/sampling']").click()
    page.wait_for_url("**/notebooks/sampling.html")


def test_a_figures_citation_can_be_copied_and_its_numbers_downloaded(visit):
    page = visit("notebooks/learning", permissions=["clipboard-read", "clipboard-write"])
    tools = page.locator("details.figure-tools").first
    tools.locator("summary").click()
    tools.locator(".highlight-bibtex").hover()
    tools.locator(".highlight-bibtex .copybtn").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("@misc{") and "learning.html#fig-learning-opening" in copied
    with page.expect_download() as download:
        tools.get_by_text("CSV").click()
    expected = SOURCES / "book/results/learning/learning-opening.csv"
    assert download.value.path().read_bytes() == expected.read_bytes()
