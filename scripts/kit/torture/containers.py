"""A mailbox and a zip that keep changing, and the members that the wiki owes them."""

import hashlib

from tests.containers import letter, mailbox, unzipped, zipped


class Containers:
    """No two members share a name or their bytes, so each step has one right result."""

    def __init__(self, folder, random, numbers, text):
        self._folder = folder
        self._random = random
        self._numbers = numbers
        self._text = text
        self._letters = {}  # number: its attachments
        self._files = {}  # in the zip
        self._names = {"mbox": "mail.mbox", "zip": "files.zip"}

    def change(self, *, may_delete):
        """Return about how many documents that changes."""
        random, number = self._random, next(self._numbers)
        if self._letters and random.random() < 0.2:
            kind = random.choice(list(self._names))
            (self._folder / self._names[kind]).rename(self._folder / f"moved-{number}.{kind}")
            self._names[kind] = f"moved-{number}.{kind}"
            return len(self._letters)
        if may_delete and len(self._letters) > 1 and random.random() < 0.5:
            del self._letters[random.choice(list(self._letters))]
        inner = zipped({f"inner-{number}.md": self._text(next(self._numbers))})
        attached = {f"attached-{number}.md": self._text(next(self._numbers))}
        self._letters[number] = random.choice([{}, attached, {"inner.zip": inner}])
        self._files[random.choice([*self._files, f"packed-{number}.md"])] = self._text(
            next(self._numbers)
        )
        letters = (letter(n, f"Letter {n} is short.", files) for n, files in self._letters.items())
        (self._folder / self._names["mbox"]).write_bytes(mailbox(letters))
        (self._folder / self._names["zip"]).write_bytes(zipped(self._files))
        return 3

    def owed(self):
        """Return the file's name and the hash of each member that is a document, by its name."""
        owed = {name: (self._names["zip"], data) for name, data in self._files.items()}
        for number, files in self._letters.items():
            members = {f"Letter-{number}.eml": letter(number, f"Letter {number} is short.", files)}
            members |= unzipped(files["inner.zip"]) if "inner.zip" in files else files
            owed |= {name: (self._names["mbox"], data) for name, data in members.items()}
        return {
            name: (file, hashlib.sha256(data).hexdigest()) for name, (file, data) in owed.items()
        }
