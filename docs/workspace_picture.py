"""Makes the README's picture, from the fictional market. Needs Chromium.

Run: uv run python docs/workspace_picture.py
"""

import io
import shutil
import threading
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from finance_crew.web.server import Server
from finance_crew.web.workspace import demo_workspace

QUESTION = "Compare the operating margins of Quillwing, Tannenbrook and Ospreyline"


def screenshot(address: str) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 820})
        page.set_default_timeout(120_000)
        page.goto(address)
        page.get_by_label("Your question").fill(QUESTION)
        page.keyboard.press("Enter")
        page.locator("#answer a.n").first.click()
        page.get_by_role("link", name="Show it in the document").first.click()
        page.frame_locator("iframe").locator("[data-cited]").wait_for()
        page.wait_for_timeout(500)  # The frame is scrolled once it has loaded.
        return page.screenshot()


if __name__ == "__main__":
    with demo_workspace() as workspace:
        server = Server(workspace, 0)
        threading.Thread(target=server.run, daemon=True).start()
        picture = Image.open(io.BytesIO(screenshot(server.address))).convert("RGB")
    picture = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    picture.save(Path(__file__).with_name("workspace.png"), optimize=True)
