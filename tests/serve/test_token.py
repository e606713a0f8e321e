"""Who gets an answer, and how the token is kept."""

import http.client
import os
import shutil
import stat
import sys

import pytest

from tests.harness import note, tree, wait_for, write
from tests.readonly import on_read_only_mount
from tests.serve.site import Site, fake_opener

NOBODY = 65534
needs_users = pytest.mark.skipif(
    os.geteuid() != 0 or sys.platform != "linux", reason="it needs root on Linux, to be two users"
)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def status_for_another_user(site, path, **headers):
    if not (child := os.fork()):
        status = 0
        try:
            os.setuid(NOBODY)
            status = site.get_without_token(path, **headers).status
        finally:
            os._exit(list(http.HTTPStatus).index(status) if status else 255)
    return list(http.HTTPStatus)[os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])]


def test_every_address_is_refused_alike_without_the_token(site):
    replies = [
        site.get_without_token(path)
        for path in (
            *("/", "/wiki/index.md", "/wiki/explorations/sketch.png", "/wiki/nowhere.md"),
            *("/status", "/search?q=tidal", "/pages/concepts", "/backlinks/index", "/nowhere"),
            *("/documents/failed", "/history?name=tide-1", "/static/style.css", "/wiki//index.md"),
        )
    ]
    replies.append(site.get_without_token("/status", "OPTIONS"))
    ((status, text),) = {reply[:2] for reply in replies}
    assert status == 401
    assert "openkbd serve" in text
    assert replies[0].headers["WWW-Authenticate"].startswith("Bearer")


def test_nothing_but_the_token_will_do(site):
    name, _, cookie = site.cookie().partition("=")
    for wrong in ("", site.token[:-1], site.token + "0", site.token.upper(), "%ff", "\xe9"):
        address = wrong.replace("\xe9", "%c3%a9")
        for reply in (
            site.get_without_token(f"/status?token={address}"),
            site.get_without_token(f"/status?ticket={address}"),
            site.get_without_token("/status", Authorization=f"Bearer {wrong}"),
            site.get_without_token("/status", Cookie=f"{name}={wrong}"),
        ):
            assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
    assert site.get_without_token("/status", Authorization=f"Bearer {cookie}").status == 401
    assert site.get_without_token("/status", Authorization=f"bearer {site.token}").status == 200


def test_an_address_with_the_token_sets_a_cookie_and_drops_the_token(site):
    reply = site.get_without_token(f"/search?q=tidal+%ff&token={site.token}&part=1")
    assert reply.headers["Location"] == "/search?q=tidal+%ff&part=1"
    cookie, *attributes = reply.headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax"} < set(attributes)
    assert site.token not in cookie + reply.text + site.server.stderr
    assert site.get_without_token("/wiki/explorations/sketch.png", Cookie=cookie).status == 200
    doubled = site.get_without_token(f"/%2fwiki.example/?token={site.token}")
    assert doubled.headers["Location"] == "/wiki.example/"
    foreign = site.get_without_token(f"/?token={site.token}", Host="wiki.example")
    assert (foreign.status, foreign.headers["Set-Cookie"]) == (400, None)


def test_a_page_on_another_port_may_link_here_but_not_fetch(site):
    headers = {"Cookie": site.cookie(), "Sec-Fetch-Site": "same-site"}
    for kind, status in {"document": 200, "image": 401, "empty": 401}.items():
        reply = site.get_without_token("/status", **headers, **{"Sec-Fetch-Dest": kind})
        assert reply.status == status


@needs_users
def test_a_cookie_is_no_use_to_another_user_but_the_token_is(site):
    assert status_for_another_user(site, "/status", Cookie=site.cookie()) == 401
    assert status_for_another_user(site, "/status", Authorization=f"Bearer {site.token}") == 200


@needs_users
def test_the_browsers_command_line_lets_only_this_user_in_and_only_once(kb, tmp_path):
    kb.run("init")
    site = Site(kb, "--open", env=fake_opener(tmp_path))
    wait_for((tmp_path / "opened").exists)
    path = (tmp_path / "opened").read_text().strip().removeprefix(site.address)
    assert site.token not in path
    assert status_for_another_user(site, path) == 401
    assert [site.get_without_token(path).status for _ in range(2)] == [302, 401]


def test_the_token_lasts_until_its_file_is_deleted(kb):
    kb.run("init")
    first, path = Site(kb), kb.state / "serve.token"
    cookie = first.cookie()
    first.server.stop()
    assert (path.read_text().strip(), mode(path)) == (first.token, 0o600)
    assert Site(kb).get_without_token("/status", Cookie=cookie).status == 200
    kb.assert_sound()

    path.unlink()
    renewed = Site(kb)
    assert renewed.get_without_token("/status", Cookie=cookie).status == 401
    assert renewed.get_without_token(f"/?token={first.token}").status == 401


@pytest.mark.parametrize(
    ("text", "permissions"),
    [(None, 0), (b"", 0o600), (b"abc\n", 0o600), (b"\xff" * 64, 0o600), (b"a" * 64, 0o644)],
    ids=["missing", "empty", "short", "damaged", "open to others"],
)
def test_servers_that_start_together_replace_a_bad_token_with_one_new(kb, text, permissions):
    kb.run("init")
    path = kb.state / "serve.token"
    if text is not None:
        path.write_bytes(text)
        path.chmod(permissions)
    servers = [kb.start("serve", "--port", 0) for _ in range(3)]
    (token,) = {Site(kb, server=server).token for server in servers}
    assert (path.read_text(), mode(path), len(token)) == (f"{token}\n", 0o600, 64)
    assert token.encode() != text
    assert sum("the token is new" in server.stderr for server in servers) == bool(text)


def test_a_link_in_the_tokens_place_is_not_followed(kb):
    kb.run("init")
    (kb.state / "serve.token").symlink_to(write(kb.root, {"mine.txt": "mine"}) / "mine.txt")
    site = Site(kb)
    assert (site.get("/status").status, (kb.root / "mine.txt").read_text()) == (200, "mine")
    assert "works for this run" in site.server.stderr


def test_a_base_of_openkbs_gets_a_private_folder_for_the_token(kb):
    write(kb.root, {".openkb/config.yaml": "", "wiki/concepts/beasts.md": "A walrus."})
    site = Site(kb)
    assert (mode(kb.state), (kb.state / ".gitignore").read_text()) == (0o700, "*\n")
    assert "concepts/beasts.md" in site.get("/search?q=walrus").text
    assert site.get("/status").status == 200
    kb.run("add", write(kb.raw, {"a.md": note(0)}))
    assert Site(kb).token == site.token


@needs_users
def test_root_leaves_nothing_in_another_users_base(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0)}))
    for path in (kb.root, *kb.root.rglob("*")):
        shutil.chown(path, NOBODY)
    before = tree(kb.root)
    site = Site(kb)
    assert "sources/a.md" in site.get("/search?q=tidal").text
    assert "belongs to another user" in site.server.stderr
    assert tree(kb.root) == before


def test_a_read_only_base_is_served_with_its_token_or_one_for_the_run(kb):
    kb.run("add", write(kb.raw, {"a.md": note(0)}))
    site = Site(kb, prefix=on_read_only_mount(kb.root))
    assert "works for this run" in site.server.stderr
    assert site.get_without_token("/status").status == 401
    for path in ("/search?q=tidal", "/pages/sources", "/wiki/summaries/a.md"):
        assert "sources/a.md" in site.get_without_token(path, Cookie=site.cookie()).text
    assert site.get("/status").status == 200
    assert Site(kb).token == Site(kb, prefix=on_read_only_mount(kb.root)).token
