"""Every page of the built book, in a real browser."""

import os
import shutil
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
import yaml

from dtcore.project import PROJECT

pytestmark = pytest.mark.site

SITE = PROJECT / "_build/html"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def listed(entry):
    children = [child for key in ("parts", "chapters", "sections") for child in entry.get(key, [])]
    own = [entry[key] for key in ("root", "file") if key in entry]
    return own + [page for child in children for page in listed(child)]


PAGES = listed(yaml.safe_load((PROJECT / "book/_toc.yml").read_bytes()))


@pytest.fixture(scope="module")
def address():
    assert (SITE / "index.html").exists(), "build the book first, with `make book`"
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which(os.environ.get("DTCORE_BROWSER", "chromium"))
    assert program, "install Chromium, or name a Chrome or Chromium in DTCORE_BROWSER"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, address):
    """A phone-sized page, which fails its test on any error or any request to another server."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}), []

    def refuse(route):
        faults.append(f"request to {route.request.url}")
        route.abort()

    page.route(lambda url: url.startswith("http") and not url.startswith(address), refuse)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("response", lambda reply: reply.status < 400 or faults.append(f"missing {reply.url}"))
    yield page
    page.close()
    assert not faults


@cache
def html(path):
    return (SITE / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PAGES)
def test_page(page, address, name):
    assert (SITE / f"{name}.html").stat().st_size < 5_000_000
    page.goto(f"{address}{name}.html")

    if page.locator("article .math").count():
        page.wait_for_function("window.MathJax?.startup?.promise")
        page.evaluate("MathJax.startup.promise.then(() => true)")
        assert page.locator("article .math:not(:has(mjx-container))").count() == 0
    assert page.locator("mjx-merror, mjx-mtext[style*=red], .output.stderr").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")

    broken = "images => images.filter(i => !i.naturalWidth || !i.alt).map(i => i.alt)"
    assert page.locator("article img").evaluate_all(broken) == []

    for link in set(page.locator("a[href]").evaluate_all("links => links.map(a => a.href)")):
        if link.startswith(address):
            path, anchor = unquote(urlsplit(link).path[1:]), unquote(urlsplit(link).fragment)
            assert (SITE / path).is_file(), link
            assert not anchor or f'id="{anchor}"' in html(path), link

    sliders = page.locator("figure:has(input[type=range])").all()
    assert sliders or not name.startswith("notebooks/")
    for figure in sliders:
        before = figure.locator("img:visible").get_attribute("src")
        figure.locator("input").press("End")
        assert figure.locator("img:visible").get_attribute("src") != before

    for video in page.locator("video:visible").all():
        video.scroll_into_view_if_needed()
        start = video.evaluate("video => video.currentTime")
        moved = "([video, start]) => video.currentTime != start"
        page.wait_for_function(moved, arg=[video.element_handle(), start], timeout=10_000)


def test_the_phone_menu_opens(page, address):
    from playwright.sync_api import expect

    page.goto(address)
    link = page.locator(".bd-sidenav").get_by_role("link", name="Notation")
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").first.click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Notation")


def test_the_gallery_has_all_ten_figures(page, address):
    page.goto(f"{address}book/results.html")
    titles = page.locator(".dt-gallery figcaption b").all_inner_texts()
    assert titles == [f"Fig. {number}." for number in range(1, 11)]
