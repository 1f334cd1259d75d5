"""Real browsers: Chromium over WebDriver, and Firefox over Marionette, which has the same commands."""

import base64
import json
import os
import re
import shutil
import socket
import subprocess
import time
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
FIREFOX_PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # Fewer processes start sooner.
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}
MARIONETTE_COMMANDS = {
    "url": "Navigate",
    "element": "FindElement",
    "execute/async": "ExecuteAsyncScript",
    "execute/sync": "ExecuteScript",
    "frame": "SwitchToFrame",
    "session": "NewSession",
}
"""By WebDriver's path, where the name is not that path's."""


class Browser:
    def __init__(self, client):
        self.client = client

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()["value"]

    def open(self, run, address=""):
        self.post("url", url="about:blank")
        self.post("url", url=(run / "report.html").as_uri() + address)

    def open_narrow(self, run):
        """As on a phone. A frame stands in for the window, which no desktop browser makes so narrow."""
        frame = run / "narrow.html"
        frame.write_text('<iframe src="report.html" width="390" height="800"></iframe>', encoding="utf-8")
        self.post("url", url=frame.as_uri())
        self.post("frame", id=0)

    def pdf(self):
        return base64.b64decode(self.post("print", page={"width": 21, "height": 29.7}, background=True))

    def press(self, selector, keys):
        (found,) = self.post("element", using="css selector", value=selector).values()
        self.post(f"element/{found}/value", text=keys)

    def settled(self, script, *arguments):
        """What the script returns, once the page has had time to answer typing. It may call `shown`."""
        waiting = f"""const shown = (selector) =>
                [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
            setTimeout(() => [...arguments].at(-1)((() => {{ {script} }})() ?? null), 150);"""
        return self.post("execute/async", script=waiting, args=arguments)

    def read(self, selector, property="innerText"):
        """Of each element that is on show."""
        return self.settled("return shown(arguments[0]).map((one) => one[arguments[1]])", selector, property)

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


class Firefox(Browser):
    """`client` is a stream of messages, each its length, a colon and JSON."""

    def receive(self):
        length = b"".join(iter(lambda: self.client.read(1) or b":", b":"))
        return json.loads(self.client.read(int(length)))

    def post(self, path, **body):
        if typed := re.fullmatch("element/(.*)/value", path):
            command, body["id"] = "ElementSendKeys", typed[1]
        else:
            command = MARIONETTE_COMMANDS.get(path, path.title())
        message = json.dumps([0, 1, f"WebDriver:{command}", body])
        self.client.write(f"{len(message)}:{message}".encode())
        self.client.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def open(self, run, address=""):
        super().open(run, address)
        self.run("window.errors = []; window.onerror = (message) => window.errors.push(message)")

    def errors(self):
        return self.run("return window.errors")


@contextmanager
def firefox_session(profile):
    if not (firefox := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("firefox is not installed")
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in FIREFOX_PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines), encoding="utf-8")
    command = [firefox, "--headless", "--marionette", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_bytes()):
                assert process.poll() is None
                time.sleep(0.1)
            address = "127.0.0.1", int(port.read_bytes())
            with socket.create_connection(address, 120) as connection, connection.makefile("rwb") as stream:
                session = Firefox(stream)
                session.receive()
                session.post("session")
                yield session
        finally:
            process.terminate()
