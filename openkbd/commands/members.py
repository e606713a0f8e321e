"""What members hold now, when their containers have changed since the last scan."""

from openkbd.catalog import snapshot
from openkbd.commands.preview import await_all
from openkbd.kb.layout import INSIDE, Layout
from openkbd.kb.settings import Settings
from openkbd.prepare.job import Job
from openkbd.scan.files import current_stamp, is_gone
from openkbd.scan.members import located, split
from openkbd.stop import Stop
from openkbd.workers.executor import open_executor


def unscanned_hashes(
    layout: Layout, keys: list[bytes], settings: Settings, stop: Stop
) -> list[tuple[bytes, bytes]]:
    """The owner opens no container, so `remove` has workers do that before it asks."""

    def listing_jobs(view: snapshot.Snapshot) -> dict[bytes, Job]:
        catalog, containers = view.catalog, set()
        for key in keys:
            file, names = split(layout, key)
            if names and not (current_stamp(layout, catalog, key) or is_gone(layout, catalog, key)):
                containers.add(INSIDE.join([file, *names[:-1]]))
        timeout = settings.run_options().timeout
        jobs = {c: Job(layout.absolute(c), None, timeout, stop_after="listing") for c in containers}
        return {key: located(jobs[key], layout, catalog) for key in sorted(jobs)}

    if not (jobs := any(INSIDE in key for key in keys) and snapshot.read(layout, listing_jobs)):
        return []
    with open_executor(settings) as executor:
        futures = {key: executor.submit(job, lane=0) for key, job in jobs.items()}
        await_all(futures.values(), stop)
    hashes: dict[bytes, bytes | None] = {}
    for key, future in futures.items():
        hashes[key] = (result := future.result()).hash or hashes.get(key)
        hashes |= {key + INSIDE + member.name: member.hash for member in result.members or ()}
    return [(key, content) for key in keys if (content := hashes.get(key))]
