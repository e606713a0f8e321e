"""The life of one knowledge base under faults, beside a twin that nothing disturbs."""

import contextlib
import ctypes
import os
import signal
import time
from random import Random

from ..checks import require, wait_for
from ..proc import children_of
from .base import Base, effective, failed, printed_outcomes, require_same
from .collection import Collection
from .moments import Call, Delay
from .upkeep import require_erased, require_whole_backup, require_whole_restore
from .volumes import Folder, LoopDisk, SmallDisk

STEPS = 7
# The daemon sets a document aside once it has died five times on it.
FAULTS_PER_STEP = 4
ORPHAN_SECONDS = 10
STOP_SECONDS = 2  # reported, not required, since a busy machine can take longer
_PR_SET_CHILD_SUBREAPER = 36
_COPYING = {"backup": require_whole_backup, "restore": require_whole_restore}


def adopt_orphans():
    """Become the parent of any worker whose owner dies, so that none can hide."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError(ctypes.get_errno(), "cannot adopt orphaned processes")


def require_no_orphans():
    def are_gone():
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return True
        return False

    try:
        wait_for(are_gone, "the workers to die with their owner", ORPHAN_SECONDS)
    finally:
        for orphan in () if are_gone() else children_of(os.getpid()):
            os.kill(orphan, signal.SIGKILL)


class Trial:
    """Subclasses say which `volume` holds the base, and how to `disturb` a command."""

    def __init__(self, folder, volume, seed, tally, *, has_strace, upkeep):
        self._folder = folder
        self._volume = volume
        self._tally = tally
        self._has_strace = has_strace
        self._random = Random(f"faults {seed}")
        self._collection = Collection(folder / "documents", Random(f"documents {seed}"), upkeep)
        self._base = Base(volume.path / "kb", folder / "outputs")
        self._twin = Base(folder / "twin", folder / "twin-outputs")
        self._history = []  # the journal's outcomes at the last check
        self._printed = set()  # since then
        self._victims = 0  # documents whose worker was killed

    def run(self):
        for _ in range(STEPS):
            if self._tally.is_met:
                return
            step = self._collection.next_step()
            with contextlib.ExitStack() as step_that_forgets:
                if step.purged or step.arguments == ("compact",):
                    for base in (self._base, self._twin):
                        step_that_forgets.enter_context(base.forgetting(step.purged))
                (self._copy if step.arguments[0] in _COPYING else self._take)(step)

    def disturb(self, step):
        """Run the step's command with a fault. Return False if it finished its work."""
        raise NotImplementedError

    def _rehearse(self, step):
        self._step_began = len(self._history)
        started = time.monotonic()
        self._run_undisturbed(self._twin, step.with_one_job())
        self._seconds = time.monotonic() - started

    def _copy(self, step):
        """Neither a backup nor a restore may change the base."""
        require_whole, before = _COPYING[step.arguments[0]], self._base.pages()
        self._rehearse(step)
        require_whole(self._twin, is_due=True)
        for _ in range(FAULTS_PER_STEP):  # it is short, so many miss, but it can be done again
            had_backup, has_landed = self._base.archive.exists(), self.disturb(step)
            require(self._base.archive.exists() or not had_backup, "the earlier backup has gone")
            require_whole(self._base, is_due=not has_landed)
        if has_landed:
            self._run_undisturbed(self._base, step)
            require_whole(self._base, is_due=True)
        require(self._base.pages() == before, f"`{step.arguments[0]}` has changed the wiki")
        self._check_history()
        self._tally.seen["backups restored and compared"] += 1

    def _take(self, step):
        self._rehearse(step)
        if step.erased:  # so that there is an index to hold them
            self._base.run("search", "trial")
        if step.arguments[0] == "watch" and self._random.random() < 0.5:
            self._base.double_a_block(self._random.randrange(1000))
        for _ in range(FAULTS_PER_STEP):
            self._maybe_write_note()
            if not self.disturb(step):
                break
            self._maybe_write_note()
            if self._random.random() < 0.7:  # or else the next owner recovers as it starts
                self._recover()
        else:
            self._printed |= printed_outcomes(self._run_undisturbed(self._base, step))

        if step.arguments[0] == "remove":
            self._base.finish_successors()
        self._base.require_sound(is_finished=True)
        self._check_history()
        shortfall = self._collection.shortfall(self._base.documents())
        require(not shortfall, shortfall)
        ours, theirs = effective(self._history), effective(self._twin.outcomes())
        require_same("the journals of the base and its twin", ours, theirs)
        for base in (self._base, self._twin) if step.arguments[0] == "watch" else ():
            base.finish_topics()
        self._base.require_pages_of(self._twin)
        if step.erased:
            require_erased(self._base, step.erased)
            self._tally.seen["purges searched for their words"] += 1
        self._tally.seen["topics compared"] += len(list(self._base.wiki.glob("topics/*.md")))
        self._tally.seen["results compared with an undisturbed run"] += 1

    def _recover(self):
        if not self._base.exists():
            require(not self._history and not self._printed, "the knowledge base has vanished")
            return
        report = self._base.recover(*self._recovery_flags())
        self._tally.seen["transactions replayed"] += report["replayed"]
        self._tally.seen["transactions rolled back"] += report["rolled_back"]
        self._tally.seen["documents queued again"] += report["requeued"]
        self._tally.seen["torn journal tails"] += bool(report["torn_bytes"])
        self._tally.seen["pages edited under an open transaction"] += len(report["kept"])
        self._check_history()

    def _recovery_flags(self):
        return self._random.choice([(), (), ("--rollback",)])

    def _check_history(self):
        earlier, self._history = self._history, self._base.outcomes()
        require(self._history[: len(earlier)] == earlier, "the journal has lost an outcome")
        standing = {outcome[:2] for outcome in self._history[self._step_began :]}
        standing |= {outcome[:2] for outcome in self._history if outcome[0] == "skipped"}
        undone = self._printed - standing
        require(not undone, f"outcomes were printed, but do not stand: {sorted(undone)}")
        self._tally.seen["printed outcomes checked"] += len(self._printed)
        self._printed = set()

        changes = effective(self._history[self._step_began :])
        require(len(changes) == len(set(changes)), f"a document was ingested twice: {changes}")
        self._base.require_logged_once(self._history)
        self._require_no_bystander(self._history)

    def _require_no_bystander(self, history):
        failures = failed(history)
        require(len(failures) == self._victims, f"a bystander failed: {failures}")

    def _maybe_write_note(self):
        if self._random.random() < 0.25:
            self._base.write_note(self._random.randrange(1000), self._twin)

    def _run_undisturbed(self, base, step):
        with base.command(*step.arguments) as command:
            command.begin()
            self._see_out(base, command)
            command.require_exit(0)
        require_no_orphans()
        return command.stdout

    def _see_out(self, base, command, meanwhile=lambda: None):
        """Wait for a command to end. The daemon is stopped once it has caught up."""
        seen = None

        def has_caught_up():
            nonlocal seen
            # It prints nothing for an unchanged file, or if a full disk stops it after a commit.
            output = command.stdout, command.stderr, base.journal_bytes()
            if "watching" not in command.stderr or output == seen:
                return False
            seen = output
            return base.is_mended() and not self._collection.shortfall(base.documents())

        def is_over():
            meanwhile()
            return command.has_ended() or ("watch" in command.arguments and has_caught_up())

        wait_for(is_over, f"{command} to do its work")
        command.send(signal.SIGTERM)
        wait_for(command.has_ended, f"{command} to stop")

    def _kill_owner(self, arguments, moment):
        """Return whether the kill came before the command's end."""
        with (
            self._base.command(*arguments) as command,
            moment.killing(command.pid, command.output.with_suffix(".trace")) as strike,
        ):
            command.begin()
            self._see_out(self._base, command, lambda: command.code is None and strike())
        self._note(f"{command.output.name}: kill at {moment}, exit {command.code}")
        command.require_exit(0, -signal.SIGKILL)
        require_no_orphans()
        self._printed |= printed_outcomes(command.stdout)
        return bool(command.code)

    def _occasion(self, arguments):
        command = "purge" if "--purge" in arguments else arguments[0]
        return f"during {command if self._base.exists() else 'first creation'}"

    def _moment(self, changes, seconds):
        """Aim roughly within the work. A fault that comes too late is not counted."""
        random = self._random
        if not self._has_strace or random.random() < 0.3:
            if random.random() < 0.3:
                return Delay(random.uniform(0, seconds))
            return Delay(random.uniform(0, seconds / 4), self._base.staging)  # past the start-up
        name = random.choice(["rename"] * 5 + ["fsync"] * 5 + ["unlink", "write"])
        if changes > 20 and random.random() < 0.3:
            return Call("syncfs", random.randint(1, 2))
        calls = (3 + 4 * changes) * {"fsync": 3, "write": 6}.get(name, 1)
        return Call(name, random.randint(1, calls))

    def _note(self, event):
        with (self._folder / "faults.txt").open("a") as diary:
            print(event, file=diary)


class Kills(Trial):
    volume = Folder

    def disturb(self, step):
        if step.is_order_free and self._random.random() < 0.35:
            return self._kill_worker(step)
        if not self._strike(step.arguments, self._moment(step.changes, self._seconds)):
            return False
        while any(self._base.staging.glob("*")) and self._random.random() < 0.45:
            self._maybe_write_note()
            if not self._strike(("recover", *self._recovery_flags()), self._moment(1, 0.03)):
                break
        return True

    def _strike(self, arguments, moment):
        occasion = self._occasion(arguments)
        if has_landed := self._kill_owner(arguments, moment):
            self._tally.count(occasion, moment.kind)
        return has_landed

    def _kill_worker(self, step):
        if self._base.exists():  # or this kill might take the blame for an earlier failure
            self._require_no_bystander(self._base.outcomes())
        moment = Delay(self._random.uniform(0, self._seconds))
        if self._has_strace and self._random.random() < 0.6:
            # A worker neither renames nor flushes. It writes three times for each document.
            moment = Call("write", self._random.randint(1, 2 * step.changes + 1))
        with self._base.command(*step.arguments) as command, contextlib.ExitStack() as aiming:
            command.begin()
            workers = wait_for(lambda: children_of(command.pid) or command.has_ended(), "a worker")
            has_landed = False
            if not command.has_ended():
                log = command.output.with_suffix(".trace")
                strike = aiming.enter_context(moment.killing(workers[0], log))
                has_landed = wait_for(lambda: strike() or command.has_ended(), command) and strike()
            command.require_exit(0, 1)
        self._note(f"{command.output.name}: kill a worker at {moment}, exit {command.code}")
        require_no_orphans()
        self._printed |= printed_outcomes(command.stdout)
        # It also serves the requests of killed commands, whose outcomes it does not print.
        failures = failed(self._base.outcomes())[self._victims :]
        printed = [line for line in command.stdout.splitlines() if line.startswith("failed")]
        is_fair = command.code == len(printed) <= len(failures) <= has_landed
        require(is_fair, f"one worker's death cost {failures}, and it printed:\n{command.stdout}")
        self._victims += len(failures)
        if has_landed:
            self._tally.count("of a busy worker" if failures else "of an idle worker", moment.kind)
        return has_landed


class PowerCuts(Kills):
    volume = LoopDisk

    def disturb(self, step):
        return super().disturb(step._replace(is_order_free=False))

    def _strike(self, arguments, moment):
        """The power goes even if the command ended first, since all it printed must stand."""
        if self._random.random() < 0.2:
            # A kill alone leaves unflushed work in sight, which recovery must not take for durable.
            if not self._kill_owner(arguments, moment):
                return False
            self._recover()
            self._cut_power()
            self._tally.seen["further cuts, just after a recovery from a kill"] += 1
            return True
        was_running = super()._strike(arguments, moment)
        self._cut_power()
        if not was_running:
            self._tally.seen["further cuts, just after a command's end"] += 1
            self._recover()
        return was_running

    def _cut_power(self):
        if self._random.random() < 0.5:
            self._note("another program flushes")
            self._volume.flush_another_file()
        self._note("the power goes")
        self._volume.cut_power()


class FullDisks(Trial):
    volume = SmallDisk

    def disturb(self, step):
        spare_pages = int(2 ** self._random.uniform(0, 7)) - 1
        delay = self._random.choice([0, self._random.uniform(0, self._seconds)])
        is_daemon = step.arguments[0] == "watch"
        occasion = self._occasion(step.arguments)
        with self._base.command(*step.arguments) as command:
            if delay:
                command.begin()
                time.sleep(delay)
            self._volume.fill(spare_pages)
            if not delay:
                command.begin()

            def was_noticed():
                return "the disk is full" in command.stderr

            def relieve_the_daemon():
                if is_daemon and was_noticed():
                    self._volume.make_room()

            self._see_out(self._base, command, relieve_the_daemon)
        self._note(f"{command.output.name}: {spare_pages} pages left at {delay:.3f} s")
        command.require_exit(0, int(was_noticed()))
        require_no_orphans()
        self._printed |= printed_outcomes(command.stdout)
        self._base.require_whole_wiki()
        if command.code and self._base.exists() and self._random.random() < 0.5:
            self._base.run("recover", *self._recovery_flags(), codes=(0, 1))
            self._base.require_whole_wiki()
        self._volume.make_room()
        if was_noticed():
            self._tally.count(occasion)
        return was_noticed()


class Interrupts(Trial):
    volume = Folder

    def disturb(self, step):
        number = self._random.choice([signal.SIGINT, signal.SIGTERM])
        whom, send = self._random.choice([("process", os.kill), ("group", os.killpg)])
        delay = self._random.uniform(0, self._seconds)
        occasion = self._occasion(step.arguments)
        with self._base.command(*step.arguments) as command:
            command.begin()
            wait_for(lambda: command.has_ended() or command.is_listening(), f"{command} to start")
            time.sleep(delay)
            sent = time.monotonic()
            if has_landed := not command.has_ended():
                send(command.pid, number)
            command.require_exit(0, 128 + number)
            seconds = time.monotonic() - sent
        self._note(f"{command.output.name}: {number.name} at {delay:.3f} s, exit {command.code}")
        require_no_orphans()
        self._printed |= printed_outcomes(command.stdout)
        if self._base.exists():
            self._base.require_sound()  # with no recovery: no claim is left, and staging is empty
        if has_landed:
            speed = f"ended {'within' if seconds <= STOP_SECONDS else 'AFTER'} {STOP_SECONDS} s"
            self._tally.count(occasion, f"{number.name} to its {whom}", speed)
        return has_landed
