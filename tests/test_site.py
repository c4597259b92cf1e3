"""Every page of the built book, in a real browser."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache, partial
from html import unescape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
import yaml

import dtcore as dt
from dtcore.data.simulators import simulate
from dtcore.project import PROJECT

pytestmark = pytest.mark.site

SITE = PROJECT / "_build/html"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
A4 = {"width": 680, "height": 1000}  # within margins of 15 mm
UNFOLD = """() => {
    document.querySelectorAll("article details").forEach(box => box.open = true);
    document.querySelectorAll(".toggle-hidden").forEach(b => b.classList.remove("toggle-hidden"));
}"""
# What would scroll sideways, or stands out of the column of text.
CLIPPED = """selector => {
    const article = document.querySelector("article"), column = article.getBoundingClientRect();
    return [...article.querySelectorAll(selector)].filter(item => {
        const box = item.getBoundingClientRect();
        if (!item.matches("mjx-math")) return item.scrollWidth > item.clientWidth + 1;
        return !item.closest("table") && (box.left < column.left || box.right > column.right);
    }).map(item => item.textContent.slice(0, 80) || item.closest(".math").textContent);
}"""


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
    page, faults = browser.new_page(viewport={"width": 360, "height": 800}), []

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

    page.wait_for_selector("html[data-formulas=fitted]")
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

    sliders = page.locator("figure:has(input[type=range]):visible").all()
    assert sliders or not name.startswith("notebooks/")
    for figure in sliders:
        before = figure.locator("img:visible").get_attribute("src")
        handle = figure.locator("input")
        handle.press("End" if handle.input_value() == "0" else "Home")
        assert figure.locator("img:visible").get_attribute("src") != before

    for video in page.locator("video:visible").all():
        video.scroll_into_view_if_needed()
        start = video.evaluate("video => video.currentTime")
        moved = "([video, start]) => video.currentTime != start"
        page.wait_for_function(moved, arg=[video.element_handle(), start], timeout=10_000)

    page.evaluate(UNFOLD)
    assert page.evaluate(CLIPPED, "div.math, .math mjx-math") == []
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(CLIPPED, "div.math, .math mjx-math, pre") == []
    page.set_viewport_size(A4)
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED, "div.math, .math mjx-math, pre") == []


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


def test_each_result_lands_on_its_own_box_and_names_its_chapter(page, address):
    from playwright.sync_api import expect

    page.goto(f"{address}book/results.html")
    rows = page.locator(".dt-verdicts tbody a").evaluate_all("a => a.map(a => [a.href, a.text])")
    assert len({link for link, _ in rows}) == len(rows) > 20
    for link, text in rows:
        chapter = html(urlsplit(link).path[1:])
        assert re.search(f'class="dt-claim [^>]* id="{urlsplit(link).fragment}"', chapter)
        assert text.startswith(unescape(re.search("<h1>([^<]+)", chapter)[1]).partition("’")[0])
    page.goto(rows[-1][0])
    page.wait_for_selector("html[data-formulas=fitted]")
    expect(page.locator(".dt-claim:target p").first).to_be_in_viewport(ratio=1)


def test_taps_open_a_solution_close_the_drawer_and_enlarge_a_figure(page, address):
    from playwright.sync_api import expect

    page.goto(f"{address}notebooks/03-synthesis.html")
    expect(page.locator(".exercise .admonition-title").first).to_have_text(re.compile(r"se 1\b"))
    solution = page.locator(".solution").first
    bar, text = solution.locator(".admonition-title").first, solution.locator("section p").first
    for x in (10, 70, 150, bar.bounding_box()["width"] - 20):
        for check in (expect(text).to_be_visible, expect(text).to_be_hidden):
            bar.click(position={"x": x, "y": 15})
            check()

    picture = page.locator(".dt-picture img:visible").first
    picture.click()
    assert picture.bounding_box()["width"] > 0.75 * picture.evaluate("i => i.naturalWidth") > 360

    page.evaluate("scrollTo(0, 0)")
    page.locator(".secondary-toggle:visible").first.click()
    page.locator("dialog[open]").get_by_role("link", name="Exercises").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#exercises > h2")).to_be_in_viewport()


def test_print_has_a_frame_for_each_video_and_dark_text_in_the_dark_theme(page, address):
    page.emulate_media(color_scheme="dark")
    page.goto(f"{address}notebooks/03-synthesis.html")
    assert page.locator("html[data-theme=dark]").count() == 1
    assert page.locator(".dt-still:visible").count() == 0
    videos = page.locator("video:visible").count()
    page.emulate_media(media="print")
    assert page.locator(".dt-still:visible").count() == videos > 0
    colours = "items => items.map(item => getComputedStyle(item).color)"
    assert set(page.locator("article :is(p, figcaption, td, pre span)").evaluate_all(colours)) == {
        "rgb(0, 0, 0)"
    }
    whole = "items => items.every(item => getComputedStyle(item).breakInside == 'avoid')"
    assert page.locator(".dt-figure").evaluate_all(whole)


def test_search_finds_a_topics_chapter_first(page, address):
    page.goto(f"{address}search.html?q=level+set")
    assert "07-regions" in page.locator("#search-results li a").first.get_attribute("href")


def test_a_downloaded_chapter_says_what_to_install():
    text = html("_sources/notebooks/03-synthesis.ipynb")
    assert "pip install" in json.loads(text)["cells"][0]["source"] and "{exercise}" not in text


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab that `dtcore lab` started in ``tmp_path``."""
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | {name: str(tmp_path / ".home" / name) for name in folders}
    settings = Path(environment["JUPYTER_CONFIG_DIR"], "jupyter_config.json")
    settings.parent.mkdir(parents=True)
    offline = {"news_url": None, "extension_manager": "readonly"}
    offline["check_for_updates_class"] = "jupyterlab.NeverCheckForUpdate"
    settings.write_text(json.dumps({"LabApp": offline, "ServerApp": {"allow_root": True}}))
    command = [sys.executable, "-m", "dtcore", "lab", "--no-browser"]
    options = {"cwd": tmp_path, "env": environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as server:
        try:
            links = (re.search(r"http://127\S+token=\w+", line) for line in server.stderr)
            link = next(filter(None, links))[0]
            Thread(target=server.stderr.read).start()
            yield link
        finally:
            server.terminate()


def test_a_chapter_reads_and_runs_in_jupyterlab_on_a_video_beside_the_lab(browser, lab, tmp_path):
    from playwright.sync_api import expect

    dt.write_video(tmp_path / "my.mp4", simulate("ocean", 120, (48, 64)))
    copy = tmp_path / "lab/linear-systems.ipynb"
    copy.write_text(copy.read_text("utf-8").replace("video = None", "video = 'my.mp4'"), "utf-8")
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(120_000)
    page.goto(lab)
    expect(page.locator(".jp-DirListing")).to_contain_text("0-contents", timeout=60_000)
    page.locator(".jp-RenderedMarkdown li a").first.click()
    expect(page).to_have_title(re.compile("linear-sys"), timeout=60_000)
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    notebook = page.locator(".jp-NotebookPanel:visible")
    slider = notebook.locator(".widget-vbox:has(.noUi-handle)").first
    slider.wait_for(state="attached")
    page.get_by_text("| Idle").wait_for()
    slider.scroll_into_view_if_needed()
    expect(slider).to_contain_text("Your data: my.mp4")
    before = slider.locator("img").get_attribute("src")
    slider.locator(".noUi-handle").press("ArrowRight")
    expect(slider.locator("img")).not_to_have_attribute("src", before, timeout=60_000)

    prose = " ".join(notebook.locator(".jp-RenderedMarkdown").all_text_contents())
    assert "Exercise 1" in prose and not re.search(r"\{(exercise|solution|cite|admon)", prose)
    solutions = copy.read_text("utf-8").count("#### Solution")
    expect(notebook.locator(".jp-collapseHeadingButton.jp-mod-collapsed")).to_have_count(solutions)
    page.close()
