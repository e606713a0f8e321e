"""Keeping a knowledge base from other users of the machine, and its state and keys from git."""

import contextlib
import os
import re
import stat

from openkbd.kb.layout import ENV_FILE, OPENKB, STATE, WIKI, Layout

# Closing a folder closes all that is in it, so one `chmod` shares the wiki again.
CLOSED_FOLDERS = (WIKI, STATE, OPENKB)
GITIGNORE = ".gitignore"

_GIT_SECONDS = 10
_ENV_RULE = re.compile(rb"^!?(?:\*\*)?/?\*?\.env\*?\s*$", re.MULTILINE)


def private_mode() -> int:
    """A umask that shuts others out already, as a system unit's does, decides about the group."""
    os.umask(umask := os.umask(0o077))
    return 0o777 & ~umask if umask & 0o007 == 0o007 else 0o700


def close_folders(layout: Layout) -> list[str]:
    """Close those that any user may enter, and return what to tell about that."""
    closed, notices = [], []
    for folder in CLOSED_FOLDERS:
        try:
            if (mode := stat.S_IMODE(layout.path(folder).stat().st_mode)) & 0o007:
                layout.path(folder).chmod(mode & (private_mode() | 0o7700))
                closed.append(f"{folder}/")
        except FileNotFoundError:
            continue
        except OSError as error:
            notices.append(
                f"{folder}/ is open to other users, and cannot be closed ({error.strerror})"
            )
    if closed:
        advice = "to share the wiki again, run `chmod go+rx wiki` in the knowledge base"
        notices.append(f"closed {', '.join(closed)} to other users of this machine; {advice}")
    return notices


def hide_state_from_git(layout: Layout) -> None:
    """A rule inside the folder holds whatever repository it ends up in."""
    file = layout.path(STATE) / GITIGNORE
    with contextlib.suppress(OSError):  # a full disk must not keep us out
        if not (file.exists() and file.stat().st_size):
            file.write_bytes(b"*\n")


def missing_git_rules(gitignore: bytes) -> bytes:
    """Return what to add to the base's own file. A person's `!.env` is left to stand."""
    if _ENV_RULE.search(gitignore):
        return b""
    gap = b"\n" if gitignore and not gitignore.endswith(b"\n") else b""
    return gap + f"# Keys, and openkbd's own state\n/{ENV_FILE}\n/{STATE}/\n".encode()


def tracked_by_git(layout: Layout) -> list[str]:
    """Return a notice if a repository took private files before there was a rule against that."""
    if not any((folder / ".git").exists() for folder in (layout.root, *layout.root.parents)):
        return []
    import subprocess

    private = (STATE, ENV_FILE)
    ignored_but_tracked = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    command = ["git", "-c", "core.fsmonitor=false", *ignored_but_tracked, "--", *private]
    try:
        listed = subprocess.run(command, cwd=layout.root, capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return []
    tracked = " ".join(name for name in private if b"\0" + name.encode() in b"\0" + listed.stdout)
    advice = f"run `git rm -r --cached {tracked}` there, and change any key that it has taken"
    return [f"git tracks private files in {layout.root}; {advice}"] if tracked else []
