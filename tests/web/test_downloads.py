"""What leaves the demo says that it is fictional."""

import html
import re

from finance_crew.demo import BANNER
from finance_crew.reports.export import EXTENSIONS
from tests.reports.test_export import text_of


def test_every_download_of_the_demo_has_its_banner(serve, connect, tmp_path):
    client, screen = connect(serve(demo=True)), {"edited": 1, "where": "net_margin > 1%"}
    check = client.post("/check", data={"text": "Quillwing's revenue rose 5% in FY2025."})
    for page in (check, client.post("/screens", data=screen)):
        for events in re.findall(r'data-live="([^"]+)"', page.text):
            client.get(html.unescape(events))

    for name, query in [
        ("/companies/Quillwing/statements", {}),
        ("/companies/Quillwing/valuation", {}),
        (f"{check.url.path}/marked", {}),
        ("/screens/matches", screen),
    ]:
        for extension in EXTENSIONS:
            saved = tmp_path / f"download{extension}"
            saved.write_bytes(client.get(name + extension, params=query).content)
            assert BANNER in text_of(saved), name + extension
