"""Writing a systemd unit for one knowledge base, from the units that ship with openkbd."""

import os
import pwd
import re
import sys
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from openkbd.errors import OpenkbdError, UsageError, describe
from openkbd.kb.layout import STATE, Layout

_SYSTEM_FOLDER = Path("/etc/systemd/system")
_HIDDEN_BY_PRIVATE_TMP = ("/tmp/", "/var/tmp/")
_SPECIAL = re.compile(r'["\\\x00-\x1f\x7f-\x9f\udc80-\udcff]')


class Unit:
    def __init__(
        self,
        layout: Layout,
        folders: Sequence[str],
        *,
        system_user: str | None,
        backups: str | None = None,
    ) -> None:
        if system_user is not None and not re.fullmatch(r"\w[\w.@-]*", system_user):
            raise UsageError(f"{system_user} is not a user name; give the one that owns the base")
        self._root = str(layout.root)
        self._state = layout.path(STATE)
        self._folders = [os.path.abspath(folder) for folder in folders]  # a link may yet change
        self._user = system_user
        self._backups = backups and os.path.abspath(backups)
        self.name = f"openkbd-{layout.label()}"

    def text(self) -> str:
        files = self._files()
        return "\n".join(f"# {name}\n" * (len(files) > 1) + text for name, text in files.items())

    def _files(self) -> dict[str, str]:
        files = {f"{self.name}.service": self._daemon()}
        if self._backups:
            lines = {
                "Description": f"Description=Backup of the openkbd wiki in {_escape(self._root)}",
                "ExecStart": self._start("backup", "--keep", "14", self._backups),
            }
            if self._user is not None:
                lines["Type"] = f"Type=oneshot\nUser={self._user}\nUMask=0027"
            files[f"{self.name}-backup.service"] = _filled("openkbd-backup.service", lines)
            files[f"{self.name}-backup.timer"] = _filled("openkbd-backup.timer", {})
        return files

    def _start(self, *command: str) -> str:
        program = [sys.executable, "-P", "-m", "openkbd"]
        if _SPECIAL.search(sys.executable) or "'" in sys.executable:  # systemd would refuse it
            program.insert(0, "/usr/bin/env")
        arguments = [*program[1:], "--kb-dir", self._root, *command]
        # Variables are expanded in the arguments, but not in the program's own path.
        words = [program[0], *(argument.replace("$", "$$") for argument in arguments)]
        return f"ExecStart={' '.join(map(_quote, words))}"

    def _daemon(self) -> str:
        lines = {
            "Description": f"Description=openkbd wiki in {_escape(self._root)}",
            "ExecStart": self._start("watch", *self._folders),
        }
        if self._user is not None:
            lines["User"] = f"User={self._user}"
            lines["StateDirectory"] = f"ReadWritePaths={_quote_path(self._root)}"
            lines["EnvironmentFile"] = f"EnvironmentFile=-%E/openkbd/{self.name}.env"
            targets = map(os.path.realpath, self._folders)
            paths = (sys.executable, self._root, *self._folders, *targets)
            if any(f"{path}/".startswith(_HIDDEN_BY_PRIVATE_TMP) for path in paths):
                # The shared one is read-only, and a compaction needs a temporary database.
                scratch = _quote(f"SQLITE_TMPDIR={self._state}")
                lines["PrivateTmp"] = f"PrivateTmp=no\nEnvironment={scratch}"
        return _filled("openkbd.service" if self._user is None else "openkbd@.service", lines)

    def install(self) -> Path:
        if self._user is not None:
            self._check_user(self._user)
        config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        folder = config / "systemd/user" if self._user is None else _SYSTEM_FOLDER
        path = folder / f"{self.name}.service"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in self._files().items():
                (folder / name).write_text(text, encoding="utf-8")
        except OSError as error:
            raise OpenkbdError(
                f"cannot write {path}: {describe(error)}; use sudo, or --print to see the unit"
            ) from None
        return path

    def next_steps(self) -> list[str]:
        systemctl = "systemctl --user" if self._user is None else "systemctl"
        units = self.name + (f" {self.name}-backup.timer" if self._backups else "")
        steps = [f"  {systemctl} daemon-reload", f"  {systemctl} enable --now {units}"]
        return steps if self._user else [*steps, "  loginctl enable-linger"]

    def _check_user(self, user: str) -> None:
        """Or the unit would fail only when started, with less to go on."""
        try:
            number = int(user) if user.isdecimal() else pwd.getpwnam(user).pw_uid
        except KeyError:
            raise UsageError(f"there is no user {user}; give the one that owns the base") from None
        if self._state.is_dir() and self._state.stat().st_uid != number:
            raise UsageError(f"{user} does not own {self._root}; name its owner, or use `chown -R`")


def _filled(template: str, lines: dict[str, str]) -> str:
    """Return a unit that ships with openkbd, with other lines for these keys."""
    shipped = (resources.files(__package__) / "units" / template).read_text()
    body = shipped[shipped.index("[Unit]") :].splitlines()
    return "".join(f"{lines.get(line.partition('=')[0], line)}\n" for line in body)


def _escape(text: str) -> str:
    def by_byte(match: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0]))

    return _SPECIAL.sub(by_byte, text).replace("%", "%%")


def _quote(word: str) -> str:
    return word if re.fullmatch(r"[A-Za-z0-9_/.-]+", word) else f'"{_escape(word)}"'


def _quote_path(path: str) -> str:
    """Unlike a command line, a list of paths has no escapes for bytes."""
    if not path.isprintable():
        raise UsageError(f"a system unit cannot name the path {path}; rename the folder")
    return '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", path).replace("%", "%%"))
