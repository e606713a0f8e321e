"""A folder of generated documents that keeps changing, and what the wiki owes it."""

import base64
import functools
import hashlib
import itertools
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.samples import BODIES, TOPICS, png

from .containers import Containers

SMALLEST = 6  # files; with fewer, the daemon would take a few deletions for a lost volume
BURST = 30  # documents; enough for topics, and for a transaction that flushes with syncfs


def text(number):
    """Return a short document. Some share terms, and some hold or show an image."""
    topic, body = TOPICS[number % len(TOPICS)], BODIES[number % len(BODIES)]
    picture = f"\n![A chart](data:image/png;base64,{_inline(number)})\n" if number % 5 == 0 else ""
    picture += "\n![A plan](plan.png)\n" if number % 3 == 0 else ""
    return (
        f"# Report {number} on {topic}\n\n"
        f"The {body} has studied {topic} for {number + 2} years. "
        f"In trial {number}, the cost of {topic} fell by half. "
        f"According to the {body}, the case for {topic} is now strong.\n{picture}"
    ).encode()


def _inline(number):
    return base64.b64encode(png(number % 256)).decode()


class Step(NamedTuple):
    """A command that has work to do."""

    arguments: tuple
    changes: int
    is_order_free: bool  # its result is the same even if a document fails and comes in later
    purged: tuple = ()  # paths
    erased: tuple = ()  # words that only their versions have

    def with_one_job(self):
        flag = ("--jobs", 1) if "--jobs" in self.arguments else ()  # the last one counts
        return self._replace(arguments=(*self.arguments, *flag))


class Collection:
    """Files of one *family* may compete for a name or for their bytes; others never do.

    A step that changes each family at most once has one right result, whatever the timing.
    """

    def __init__(self, folder, random, upkeep):
        self.folder = folder
        self._random = random
        self._upkeep_share = upkeep
        self._numbers = itertools.count()
        self._families = {}  # path: family
        self._removed = set()  # files that stay out until an `add` names them
        self._away = {}  # path: how to bring back a file that is ignored or missing for one step
        self._containers = Containers(folder, random, self._numbers, text)
        self._versions = defaultdict(list)  # path: the numbers of the texts written there
        self._is_backed_up = False  # by the last step
        folder.mkdir()

    def next_step(self):
        random = self._random
        if self._is_backed_up or (self._families and random.random() < self._upkeep_share):
            return self._upkeep()
        commands = ["add", "add", "watch"] + ["remove"] * (len(self._families) > SMALLEST)
        command = random.choice(commands)
        fresh = random.choice([BURST, 3, 2, 1, 1, 1, 0] if self._families else [BURST, 6, 6, 6])
        busy = {self._families[path] for path in (*self._removed, *self._away)}
        free = sorted({*self._families.values()} - busy)
        families = random.sample(free, min(len(free), random.randint(2, 4)))
        if families and random.random() < 0.25:
            return self._correction([self._member(family) for family in families])
        if command == "remove" and families:
            targets = [self._withdraw(self._member(family)) for family in families[:3]]
            return Step(("remove", *targets), len(targets), is_order_free=False)

        while self._away:
            self._away.popitem()[1]()
        sizes = Counter(self._families.values())
        alone = [self._member(family) for family in free if sizes[family] == 1]
        self._disturb([path for path in alone if self._families[path] not in families], command)
        changes = [self._edit, self._edit, self._move, self._copy, self._collide]
        if command == "watch" and len(self._families) > SMALLEST:
            changes.append(self._delete)
        newcomers = [self._create() for _ in range(fresh)]
        is_contested = command == "add" and random.random() < 0.4
        for family in families:
            random.choice(changes)(self._member(family))
        if is_contested:  # only path order says who wins these
            for path in newcomers[:2]:
                self._copy(path)
                self._collide(path)
        if random.random() < 0.6:
            fresh += self._containers.change(may_delete=command == "watch")
        jobs = ("--jobs", random.choice([1, 1, 2]))
        if command == "watch":
            flags = ("--settle", "0.02", "--on-delete", "remove")
            return Step(("watch", self.folder, *jobs, *flags), fresh + len(families), False)
        named = sorted(self._removed) if random.random() < 0.7 else []
        self._removed.difference_update(named)
        return Step(("add", self.folder, *named, *jobs), fresh + len(families), not is_contested)

    def shortfall(self, documents):
        """Say how a `list` of documents falls short of the folder, or return None."""
        listed = {document["path"]: document for document in documents}
        wanted = set()
        for path in self._families:
            document = listed.pop(str(path), None)
            if path in self._away:  # ignored, and so forgotten, or else missing
                if (document and document["state"]) != (None if path.exists() else "missing"):
                    return f"{path} should be forgotten or missing, but is {document}"
                wanted.update([document["hash"]] if document else [])
                continue
            content = hashlib.sha256(path.read_bytes()).hexdigest()
            states = ("removed",) if path in self._removed else ("committed", "duplicate")
            if not document or document["state"] not in states or document["hash"] != content:
                return f"{path} should be {' or '.join(states)} as {content}, but is {document}"
            if path not in self._removed:
                wanted.add(content)
        members = {path.rpartition("/")[2]: path for path, d in listed.items() if d["name"]}
        for name, (file, content) in self._containers.owed().items():
            document = listed.pop(path := members.get(name, ""), None)
            is_inside = path.startswith(f"{self.folder / file}!/")
            if not is_inside or (document["state"], document["hash"]) != ("committed", content):
                return f"{name} should be committed from {file} as {content}, but is {document}"
            wanted.add(content)
        if gone := [path for path, document in listed.items() if document["state"] != "removed"]:
            return f"{gone} have no files, but are still documents"
        published = Counter(document["hash"] for document in documents if document["name"])
        if published != Counter(wanted):
            return "the wiki does not hold each file's content exactly once, and nothing else"
        return None

    def _upkeep(self):
        command = self._random.choice(["backup", "compact", "purge", "purge"])
        command = "restore" if self._is_backed_up else command
        self._is_backed_up = command == "backup"
        sizes = Counter(self._families.values())
        alone = {path for path, family in self._families.items() if sizes[family] == 1}
        alone = sorted(alone - self._removed - self._away.keys())
        if command != "purge" or len(self._families) <= SMALLEST or not alone:
            return Step((command.replace("purge", "compact"),), int(command == "restore"), False)
        paths = self._random.sample(alone, min(len(alone), 2))
        numbers = [number for path in paths for number in self._versions[path]]
        words = [form % n for n in numbers for form in (b"Report %d on", b"In trial %d,")]
        arguments = ("remove", "--purge", *map(self._withdraw, paths))
        return Step(arguments, 2 + len(paths), False, tuple(paths), tuple(words))

    def _correction(self, paths):
        choice, path = self._random.choice, paths[0]
        texts = (path.read_text(), paths[-1].read_text())
        term, other = (choice([name for name in (*TOPICS, *BODIES) if name in t]) for t in texts)
        corrections = [
            ("merge", term, other),
            ("hide", term, *choice([(), ("--in", path)])),
            ("pin", choice([term, "years"])),
            ("set", path, "--title", f"Title {next(self._numbers)}", "--date", "1999"),
        ]
        return Step(choice(corrections), changes=1, is_order_free=False)

    def _disturb(self, paths, command):
        """Change some files that have no copy or namesake, in ways that are no plain edit."""
        random = self._random
        random.shuffle(paths)
        if len(paths) > 1 and random.random() < 0.4:
            first, second = paths.pop(), paths.pop()
            spare = first.rename(self.folder / "spare")
            second.rename(first)
            spare.rename(second)
            self._families[first] = self._families[second]  # their names now cross
            versions = self._versions
            versions[first], versions[second] = versions[second], versions[first]
        if paths and random.random() < 0.3:
            (rule := (path := paths.pop()).with_name(".openkbdignore")).write_text("*.md\n")
            self._away[path] = rule.unlink
        if paths and command == "add" and random.random() < 0.3:
            hidden = (path := paths.pop()).rename(path.with_name(".hidden"))
            self._away[path] = functools.partial(hidden.rename, path)
        for path in paths[:3] if command == "add" else ():
            path.with_name("plan.png").write_bytes(png(next(self._numbers) % 256))

    def _member(self, family):
        return self._random.choice([path for path, its in self._families.items() if its == family])

    def _place(self, name, family):
        path = self.folder / f"{self._random.choice('amz')}{next(self._numbers)}" / name
        path.parent.mkdir()
        self._families[path] = family
        return path

    def _create(self):
        number = next(self._numbers)
        self._edit(path := self._place(f"report-{number}.md", number))
        return path

    def _edit(self, path):
        self._versions[path].append(number := next(self._numbers))
        path.write_bytes(text(number))

    def _copy(self, path):
        name = f"copy-{next(self._numbers)}.md"
        self._place(name, self._families[path]).write_bytes(path.read_bytes())

    def _collide(self, path):
        name = self._random.choice([path.stem, path.stem.swapcase()]) + path.suffix
        self._edit(self._place(name, self._families[path]))

    def _move(self, path):
        target = self._place(f"moved-{next(self._numbers)}.md", self._families.pop(path))
        self._versions[path.rename(target)] = self._versions.pop(path, [])

    def _delete(self, path):
        path.unlink()
        del self._families[path]

    def _withdraw(self, path):
        self._random.choice([self._delete, self._removed.add])(path)
        return path
