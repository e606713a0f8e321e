"""Running commands that may not write, even when root runs the tests."""

from tests.watch.daemons import _require_namespaces


def on_read_only_mount(folder):
    """Return the words to put before a command, so that it finds `folder` mounted read-only."""
    _require_namespaces()
    script = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'
    return ["unshare", "-Urm", "sh", "-c", script, str(folder)]


def unprivileged():
    """Return the words to put before a command, so that it must obey permissions."""
    _require_namespaces()
    return ["unshare", "-U"]


def without_write_permission(folder):
    prefix = unprivileged()
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)
    return prefix
