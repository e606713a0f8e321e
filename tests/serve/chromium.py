"""Driving headless Chromium through the pipe of its DevTools protocol."""

import itertools
import json
import os
import select
import shutil
import subprocess

from tests.harness import PATIENCE, wait_for

PROGRAM = next(filter(shutil.which, ("chromium", "chromium-browser", "google-chrome")), None)
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe"""


class Chromium:
    def __init__(self, profile):
        flags = [*FLAGS.split(), f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        on_its_descriptors = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self._process = subprocess.Popen(
            ["sh", "-c", on_its_descriptors, "sh", PROGRAM, *flags, "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self._numbers, self._received, self._session = itertools.count(1), b"", {}
        self.events = []
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:  # it leaves when its pipe closes
            pass

    def call(self, method, **parameters):
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (reply := self._read()).get("id") != number:
            self.events.append(reply)
        return reply.get("result", {})

    def value(self, expression):
        """Return None if it fails, as it may between two pages."""
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        return None if "exceptionDetails" in reply else reply.get("result", {}).get("value")

    def open(self, address):
        self._leave(lambda: self.call("Page.navigate", url=address))

    def click(self, selector):
        click = "new MouseEvent('click', {bubbles: true})"
        self._leave(
            lambda: self.value(f"document.querySelector({selector!r}).dispatchEvent({click})")
        )

    def fill(self, selector, text):
        self.value(f"document.querySelector({selector!r}).value = {text!r}")

    def submit(self, selector):
        self._leave(lambda: self.value(f"document.querySelector({selector!r}).click()"))

    def drag(self, *files):
        data = {"items": [], "files": list(map(str, files)), "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            self.call("Input.dispatchDragEvent", type=kind, x=100, y=200, data=data)

    def drop(self, *files):
        self._leave(lambda: self.drag(*files))

    def imitate(self, width, scheme):
        screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": width < 500}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def press(self, key, text=None):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text or key)

    def enter(self, text):
        self.call("Input.insertText", text=text)
        self._leave(lambda: self.press("Enter", "\r"))

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def text(self, selector):
        """Return all that matches, with single spaces."""
        return " ".join(" ".join(self.texts(selector) or ()).split())

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def _leave(self, action):
        self.value("window.isOld = true")
        action()
        is_loaded = "!window.isOld && document.readyState == 'complete'"
        wait_for(lambda: self.value(is_loaded), "the next page")

    def _read(self):
        while b"\0" not in self._received:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium hangs"
            data = self._process.stdout.read(2**16)
            assert data, "Chromium has exited"
            self._received += data
        message, _, self._received = self._received.partition(b"\0")
        return json.loads(message)
