"""A real browser, driven over WebDriver."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
import pytest

ENTER, TAB, DOWN = "\ue007", "\ue004", "\ue015"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, client):
        self.client = client

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()["value"]

    def open(self, run):
        self.post("url", url=(run / "report.html").as_uri())

    def press(self, selector, keys):
        (found,) = self.post("element", using="css selector", value=selector).values()
        self.post(f"element/{found}/value", text=keys)

    def read(self, selector, property="innerText"):
        """Of each element that is on show, once the page has had time to answer typing."""
        script = """const [selector, property, done] = arguments;
            const isShown = (one) => one.checkVisibility();
            const shown = () => [...document.querySelectorAll(selector)].filter(isShown);
            setTimeout(() => done(shown().map((one) => one[property])), 150);"""
        return self.post("execute/async", script=script, args=[selector, property])

    def run(self, script, *arguments):
        return self.post("execute/sync", script=script, args=arguments)

    def devtools(self, command, **parameters):
        return self.post("goog/cdp/execute", cmd=command, params=parameters)

    def keys(self, *chords):
        """To whatever has the focus. The keys of a chord are held down together."""
        actions = []
        for chord in chords:
            actions += ({"type": "keyDown", "value": key} for key in chord)
            actions += ({"type": "keyUp", "value": key} for key in reversed(chord))
        self.post("actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def point(self, kind, *places):
        """Press a mouse or a finger at the first place, and let go at the last."""
        first, *rest = (
            {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in places
        )
        actions = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        pointer = {"type": "pointer", "id": kind, "parameters": {"pointerType": kind}, "actions": actions}
        self.post("actions", actions=[pointer])

    def errors(self):
        return [
            entry["message"] for entry in self.post("se/log", type="browser") if entry["level"] == "SEVERE"
        ]


@contextmanager
def chromium_session():
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium")
    if not driver or not chromium:
        pytest.skip("chromium and chromedriver are not installed")
    with subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            port = next(
                found[1]
                for line in process.stdout
                if (found := re.search(r"successfully on port (\d+)", line))
            )
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/", timeout=120, trust_env=False) as client:
                wanted = {"alwaysMatch": {"goog:chromeOptions": {"binary": chromium, "args": FLAGS}}}
                session = Browser(client).post("session", capabilities=wanted)["sessionId"]
                client.base_url = client.base_url.join(f"session/{session}/")
                yield Browser(client)
                client.delete(str(client.base_url).rstrip("/"))
        finally:
            process.terminate()
