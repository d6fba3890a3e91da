import subprocess
import threading
from http.server import HTTPServer

import pytest

from support.mock_api import Replier


class Hub(Replier):
    """It has no model, and knows Claude Code by its variable."""

    def do_GET(self):
        self.server.asked.append(f"{self.path} {self.headers['User-Agent']}")
        agents = '{"standardEnvVars": [], "harnesses": {"claude-code": {"envVars": {"CLAUDECODE": "*"}}}}'
        self.reply(*((200, agents) if "agent-harnesses" in self.path else (404, "")))

    do_HEAD = do_GET


def test_the_download_asks_for_the_model_and_reports_nothing(me):
    pytest.importorskip("onnxruntime")
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.asked = []
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {**me.env, "HF_HUB_OFFLINE": "0", "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "CLAUDECODE": "1"}
        subprocess.run([me.program, "recall", "--deep", "staging"], env=env, cwd=me.cwd, capture_output=True)
        hub.shutdown()
    assert "tokenizer.json" in hub.asked[0]
    assert not any("agent" in request for request in hub.asked)
