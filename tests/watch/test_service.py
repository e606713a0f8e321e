"""The systemd units: those that ship, and those that `service install` writes."""

import os
import shlex
import shutil
import sys
from importlib import resources
from pathlib import Path

import pytest

from tests.harness import note, wait_for, write

SHIPPED = Path(__file__).parents[2] / "systemd"
AWKWARD = 'my 100% "own" $HOME\'s %h kb'

needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed"
)


def settings(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def command_of(unit):
    words = shlex.split(settings(unit)["ExecStart"])
    return [word.replace("%%", "%").replace("$$", "$").replace("\\x22", '"') for word in words]


@pytest.fixture
def awkward(new_base):
    kb = new_base(AWKWARD)
    kb.run("init")
    return kb


@pytest.fixture
def analyze(processes, tmp_path):
    home = write(tmp_path / "home", {".local/bin/openkbd": "#!/bin/sh\n"})
    (home / ".local/bin/openkbd").chmod(0o755)
    env = {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}

    def run(*arguments, **more):
        return processes.start("systemd-analyze", *arguments, env=env | more).wait()

    return run


def test_the_units_in_the_repository_are_links_to_the_ones_in_the_package():
    assert all(unit.is_symlink() for unit in SHIPPED.iterdir())
    packaged = resources.files("openkbd.watch") / "units"
    units = {unit.name: unit.read_text() for unit in SHIPPED.iterdir()}
    assert units == {unit.name: unit.read_text() for unit in packaged.iterdir()}
    assert len(units) == 4
    promised = {"Type": "notify", "KillMode": "mixed", "OOMPolicy": "continue"}
    promised["ExecReload"] = "kill -HUP $MAINPID"
    promised |= {"Restart": "on-failure", "RestartPreventExitStatus": "2 3"}
    for unit in map(settings, (units["openkbd.service"], units["openkbd@.service"])):
        assert promised.items() <= unit.items()
        assert {"WatchdogSec", "EnvironmentFile"} <= unit.keys()


def test_install_writes_what_print_shows_and_its_command_runs(awkward, tmp_path):
    inbox = write(tmp_path / "in box 5%", {"a.md": note(0)})
    env = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    printed = awkward.run("service", "install", "--print", inbox.name, env=env).stdout
    assert not (tmp_path / "config").exists()
    advice = awkward.run("service", "install", inbox.name, env=env).stdout
    (unit,) = (tmp_path / "config/systemd/user").iterdir()
    assert unit.read_text() == printed
    assert f"systemctl --user enable --now {unit.stem}\n" in advice

    daemon = awkward.processes.start(*command_of(printed), cwd="/")
    wait_for(lambda: awkward.has("summaries/a"))
    daemon.stop()


def test_the_backup_timer_starts_a_command_that_works(awkward, tmp_path):
    (backups := tmp_path / "back ups").mkdir()
    env = {"XDG_CONFIG_HOME": str(tmp_path / "config")}
    advice = awkward.run("service", "install", "--backups", backups.name, env=env).stdout
    (timer,) = (tmp_path / "config/systemd/user").glob("*.timer")
    assert timer.name in advice
    awkward.processes.start(*command_of(timer.with_suffix(".service").read_text()), cwd="/").wait()
    assert len(list(backups.glob("*.tar.gz"))) == 1


def test_install_says_what_is_wrong(awkward, tmp_path):
    env = {"XDG_CONFIG_HOME": str(write(tmp_path, {"file": ""}) / "file")}
    assert "cannot write" in awkward.run("service", "install", env=env, expect=1).stderr
    refused = awkward.run("service", "install", "--print", "--system", "two words", expect=2)
    assert "not a user name" in refused.stderr
    for user, cause in (("no-such-user", "there is no user"), ("nobody", "does not own")):
        assert cause in awkward.run("service", "install", "--system", user, expect=2).stderr


def test_a_system_unit_that_shares_tmp_has_room_for_sqlite(kb):
    kb.run("init")
    unit = kb.run("service", "install", "--print", "--system", "wiki", "/tmp").stdout
    assert "PrivateTmp=no\n" in unit
    assert f"SQLITE_TMPDIR={kb.state}" in unit


@needs_systemd
def test_systemd_accepts_the_shipped_units(analyze):
    strictly = ("verify", "--recursive-errors=no")
    for unit in ("openkbd.service", "openkbd-backup.service", "openkbd-backup.timer"):
        assert analyze("--user", *strictly, SHIPPED / unit).stderr == ""
    assert analyze(*strictly, SHIPPED / "openkbd@.service").stderr == ""
    analyze("security", "--offline=true", "--threshold=30", SHIPPED / "openkbd@.service")


@needs_systemd
@pytest.mark.parametrize("flags", [(), ("--system", "wiki")], ids=["user", "system"])
def test_systemd_reads_awkward_paths_back_as_they_are(awkward, analyze, tmp_path, flags):
    (environment := tmp_path / "o'brien's 1% env").symlink_to(sys.prefix)
    python = environment / os.path.relpath(sys.executable, sys.prefix)
    command = (python, "-m", "openkbd", "--kb-dir", awkward.root, "service", "install", "--print")
    text = awkward.processes.start(*command, *flags).wait().stdout
    unit = write(tmp_path, {"written.service": text}) / "written.service"
    scope = "--system" if flags else "--user"
    dump = analyze(scope, "verify", "--recursive-errors=no", unit, SYSTEMD_LOG_LEVEL="debug").stdout
    line = next(line for line in dump.splitlines() if "Command Line:" in line)
    words = [word.replace("\\$\\$", "$") for word in shlex.split(line)]
    assert {str(python), str(awkward.root)} <= set(words)
    if flags:
        assert f"ReadWritePaths: {awkward.root}\n" in dump
        analyze("security", "--offline=true", "--threshold=30", unit)
