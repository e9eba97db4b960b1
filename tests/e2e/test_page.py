"""The HTML report in headless Chromium."""

import os
import shutil

import pytest
from harness.journal import OUTCOMES, RUN, Journal
from harness.namespaces import can_unshare
from harness.waiting import wait_until

webdriver = pytest.importorskip("selenium.webdriver")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage --window-size=1280,900"""


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or pytest.skip("no chromium")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0 or not can_unshare()):
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


class Page:
    def __init__(self, browser, project, run):
        run.save(project.state)
        assert project.command("show", RUN["id"], "--report", "r.html").status == 0
        self.browser = browser
        browser.get((project / "r.html").as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def search(self, text):
        self.all("#search")[0].clear()
        self.all("#search")[0].send_keys(text)


def test_a_fleet_of_ten_thousand_is_drawn_small_and_can_be_searched(browser, project):
    run = Journal([f"n{i:05}" for i in range(10_000)])
    run.attempt("svc1", range(10_000))
    task = run.task("Mount")
    for host in range(10_000):
        if host % 10 == 0:
            run.result(host, task, "failed", f"error {host}")
        run.end(host, "ok" if host % 10 else "failed")
    page = Page(browser, project, run)

    assert page.texts("h1") == ["site.yml: 1,000 of 10,000 hosts did not succeed"]
    assert browser.execute_script("return document.querySelectorAll('*').length") < 1000
    assert page.texts(".batch") == ["n[00000-09999]"]

    page.search("n0[9985-9992]")
    assert page.texts("#matches p") == ["8 hosts found"]
    assert page.texts("article pre") == ["error 9990"]
    page.all("#states [data-state=failed]")[0].click()
    assert page.texts("#matches td:first-child") == ["n09990"]

    (grid,) = page.all("#grid")
    corner = (3 - grid.size["width"] // 2, 3 - grid.size["height"] // 2)
    webdriver.ActionChains(browser).move_to_element_with_offset(grid, *corner).click().perform()
    assert page.texts("#pointed") == ["n00000: failed [Mount] error 0"]
    assert page.texts("article pre") == ["error 0"]
    assert browser.get_log("browser") == []


def test_markup_from_nodes_stays_text_and_nothing_is_fetched(browser, project):
    text = "</script></noscript></title><img src=x onerror=alert(1)><!--<script>&amp;"
    run = Journal([text], playbook=text, summary=text, user=text)
    run.add("notice", False, text)
    run.attempt(text, [0])
    run.result(0, run.task(text, text), "failed", text + "\x1b\udcff", f"+{text}")
    run.end(0, "failed")
    page = Page(browser, project, run)

    assert page.texts("article pre") == [text + "\\u001b\ufffd", f"+{text}"]
    assert page.texts("article b") == page.texts(".hosts") == page.texts(".notice") == [text]
    assert browser.title.startswith(text)
    assert page.all("img, [src], [href]") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def test_a_whole_result_opens_under_its_failure(browser, project):
    run = Journal(["n1", "n2", "n3"])
    run.attempt("svc1", range(3))
    task = run.task("Probe {{ disk }}")
    for host, said in enumerate(["<b>n1", "<b>n2", "other"]):
        detail = ("it failed", "", [], [], "Probe sda", f'{{"rc":3,"stdout":"{said}\\nend"}}')
        run.add("task_finished", host, task, OUTCOMES.index("failed"), detail)
        run.end(host, "failed")
    page = Page(browser, project, run)

    assert page.texts("article b") == ["Probe sda"]
    assert page.texts("summary") == ["Whole result of n[1-2], as on n1", "Whole result of n3"]
    page.all("summary")[0].click()
    assert wait_until(lambda: page.texts("details pre")) == ["rc: 3\nstdout: |\n  <b>n1\n  end"]
    page.search("n3")
    assert page.texts("summary") == ["Whole result of n3"]
    assert browser.get_log("browser") == []
