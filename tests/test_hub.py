"""Which key is blamed where a model cannot be fetched from a mock of Hugging Face's hub."""

from http.server import BaseHTTPRequestHandler

import pytest
from huggingface_hub import constants

from brainalign.core.errors import InputError
from brainalign.models.remote import Origin
from brainalign.study.jobs.describe import describe_model
from small_study import serving


@pytest.mark.parametrize(
    ("status", "code", "is_offline"),
    [(404, "RevisionNotFound", False), (404, None, False), (403, None, False), (404, None, True)],
    ids=["the hub", "a mirror", "a mirror that refuses", "the cache"],
)
def test_an_unavailable_revision_is_blamed_on_its_key(
    tiny_bert, tmp_path, monkeypatch, status, code, is_offline
):
    content = (tiny_bert / "config.json").read_bytes()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            is_there = self.path == "/lab/tiny/resolve/main/config.json"
            self.send_response(200 if is_there else status)
            if is_there:
                self.send_header("X-Repo-Commit", "a" * 40)
                self.send_header("ETag", "b" * 40)
                self.send_header("Content-Length", len(content))
            elif code and self.path.startswith("/lab/tiny/"):
                self.send_header("X-Error-Code", code)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(content)

    def describe(source, revision):
        origin, file = Origin(source, revision), tmp_path / "description.json"
        describe_model(model="m", kind="huggingface", origin=origin, description=file)

    with serving(Hub) as url:
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        describe("lab/tiny", None)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline)
        with pytest.raises(InputError, match=r"^models\.m\.revision: .*lab/tiny .*revision v2"):
            describe("lab/tiny", "v2")
        with pytest.raises(InputError, match=r"^models\.m\.source: lab/other is no folder"):
            describe("lab/other", "v2")
