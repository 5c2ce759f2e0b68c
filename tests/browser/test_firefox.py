"""A smoke test in stock Firefox, which Playwright cannot drive: a page works the report and posts what it saw."""

import json
import os
import queue
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from analyzer.outputs.html import render_html
from tests.browser.pages import finding_of, in_prow

SCRIPT = """<script>
addEventListener("load", () => {
  const seen = { errors: [] };
  try {
    const page = frames[0].document;
    const all = (selector) => [...page.querySelectorAll(selector)].filter((it) => it.checkVisibility());
    frames[0].addEventListener("error", (event) => seen.errors.push(event.message));
    seen.linked = all(".finding.linked[open]").map((it) => it.id);
    seen.losses = all(".incident .plot .lost").length;
    Object.assign(page.getElementById("filter-text"), { value: "birch" }).dispatchEvent(new Event("input", { bubbles: true }));
    seen.filtered = all(".finding .title").map((it) => it.textContent);
    all(".incident .plot")[0].dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
    seen.evidence = all(".picked pre").length;
  } catch (error) {
    seen.errors.push(String(error));
  }
  fetch("/seen", { method: "POST", body: JSON.stringify(seen) });
});
</script>"""


def firefox():
    path = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
    assert path, "Firefox is not on PATH: install it (Debian: apt-get install firefox-esr), or set FIREFOX"
    return path


def offline_profile(folder, port):
    """Whatever Firefox would fetch for itself goes to the test's server as its proxy, which refuses it."""
    preferences = {"network.proxy.type": 1, "network.proxy.failover_direct": False, "network.proxy.allow_bypass": False}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": port}
    preferences |= {
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "datareporting.policy.dataSubmissionEnabled": False,
    }
    preferences |= {"network.captive-portal-service.enabled": False, "network.connectivity-service.enabled": False}
    (folder / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items()))
    return folder


def test_links_filters_and_timelines_work_in_firefox(busy, tmp_path):
    page, answers = (in_prow(render_html(busy)) + SCRIPT).encode(), queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path == "/" else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page if self.path == "/" else b"")

        def do_POST(self):
            if self.path == "/seen":
                answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(404)

    id = finding_of(busy, "election-gap", "shop/oak-operator").id
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        profile, address = offline_profile(tmp_path, server.server_port), f"http://127.0.0.1:{server.server_port}/#{id}"
        command = [firefox(), "--headless", "--no-remote", "--profile", profile, address]
        with subprocess.Popen(command, env=os.environ | {"HOME": str(tmp_path)}) as process:
            try:
                seen = answers.get(timeout=180)
            finally:
                process.terminate()
                server.shutdown()
    titles = ["Control-plane outage", "Leadership lost", "Election gap"]
    assert seen == {"errors": [], "linked": [id], "losses": 20, "filtered": titles, "evidence": 1}
