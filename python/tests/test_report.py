"""The report, in a browser and in a notebook."""

import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd

HOSTILE_NAME = '</svg><script>alert("&")</script>'
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
]
# The page forbids scripts, so the one that measures it goes in front.
PROBE = """<!DOCTYPE html><script>onload = () => {
    const all = selector => [...document.querySelectorAll(selector)];
    const drawn = selector => all(selector).filter(path => path.getBBox().width > 20).length;
    const root = document.documentElement;
    document.title = JSON.stringify({
        heading: all('h1')[0].textContent,
        verdict: all('.verdict.converged')[0].textContent.slice(0, 9),
        dots: drawn('.Dots'),
        ellipses: drawn('.Outline'),
        traces: drawn('.Trace'),
        scripts: all('script').length,
        requests: performance.getEntriesByType('resource').length,
        fits: root.scrollWidth <= root.clientWidth,
        axis: all('figure text').map(text => text.textContent).find(text => text.includes('<')),
    });
}</script>"""


def measure_in_chromium(page, folder):
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    assert browser, "this test needs chromium on PATH"
    # Chromium's sandbox refuses to run as root.
    sandbox = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    file = folder / "probed.html"
    file.write_text(PROBE + page, encoding="utf-8")
    command = [
        browser,
        *FLAGS,
        *sandbox,
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
        file,
    ]
    document = subprocess.check_output(command, encoding="utf-8", timeout=120)
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", document)[1]))


def test_chromium_draws_the_report(cli, points, tmp_path):
    table = tmp_path / "table.csv"
    pd.DataFrame(points[:, 1:], columns=[HOSTILE_NAME, "b"]).to_csv(table, index=False)
    cli("fit", table, "-o", tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert measure_in_chromium(page, tmp_path) == {
        "heading": "3 clusters in 1,000 rows",
        "verdict": "Converged",
        "dots": 3,
        "ellipses": 3,
        "traces": 4 * 4,
        "scripts": 1,
        "requests": 0,
        "fits": True,
        "axis": HOSTILE_NAME,
    }


def test_a_notebook_gets_the_whole_page_in_a_frame(model):
    frame = re.fullmatch(
        '<iframe sandbox [^<]*srcdoc="([^"<]*)"></iframe>', model.report_._repr_html_()
    )
    assert html.unescape(frame[1]) == model.report_
    assert "<h1>3 clusters in 1,000 rows</h1>" in model.report_
