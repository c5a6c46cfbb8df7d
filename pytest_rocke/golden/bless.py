"""Gather the texts that tests offer, and write those on which all agree. Only the controller does this."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_rocke.checks.difference import Difference
from pytest_rocke.golden import names
from pytest_rocke.golden.compare import Mismatch, compare
from pytest_rocke.golden.format import Damaged, Key, Pin, Unreadable
from pytest_rocke.golden.names import Name, spell
from pytest_rocke.golden.store import WHOLE, Store, digest, header_name, split
from pytest_rocke.golden.uses import Slot, Use


@dataclass(slots=True)
class Offer:
    start: str
    after: str  # the kind of the start, as in a Pin
    body: str
    as_digest: bool
    tests: list[str]


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    changes: dict[Slot, dict[str, list[str]]] = field(default_factory=dict)
    sizes: dict[Name, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Blessing:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.offers: dict[Slot, Offer] = {}
        self.disputed: set[Slot] = set()
        self.protected: set[Slot] = set()  # some test only checked these: they are check-only or quarantined
        self.held: set[Name] = set()
        self._texts: dict[str, str] = {}  # flavors and targets share most texts; one copy of each is kept

    def take(self, use: Use, test: str) -> tuple[str, Difference] | None:
        """Note one use. If an earlier test gave that golden another text, return that test and the difference."""
        slot = use.slot
        if use.state != "offered":
            self.protected.add(slot)
            self.held.add(use.holds)
            return None
        start, after = split(use.text, use.flavor)
        start, body = (self._texts.setdefault(text, text) for text in (start, use.text[len(start) :]))
        offer = self.offers.setdefault(slot, Offer(start, after, body, use.as_digest, []))
        offer.tests.append(test)
        offer.as_digest &= use.as_digest
        if (offer.start, offer.body) == (start, body):
            return None
        self.disputed.add(slot)
        return offer.tests[0], Difference(offer.start + offer.body, use.text)

    def write(self, passed: set[str], failed: set[str]) -> Outcome:
        """Bless what a test in `passed` offered, unless one in `failed` offered it too."""
        outcome = Outcome()
        sound = {
            slot: offer
            for slot, offer in self.offers.items()
            if slot not in self.disputed and failed.isdisjoint(offer.tests) and not passed.isdisjoint(offer.tests)
        }
        outcome.errors += _collisions({slot.name for slot in sound})
        if sound and not outcome.errors:
            with self.store.locked():
                self._write(sound, outcome)
        outcome.counts["left as they were"] = len(self.offers) - outcome.counts.total()
        return outcome

    def _write(self, offers: dict[Slot, Offer], outcome: Outcome) -> None:
        shared = {header_name(offer.after, slot.flavor) for slot, offer in offers.items() if offer.after}
        stored = self._read({slot.name for slot in offers} | shared, outcome)
        offers = {
            slot: offer
            for slot, offer in offers.items()
            if slot.name in stored and (not offer.after or header_name(offer.after, slot.flavor) in stored)
        }
        old = {name: stored[name][WHOLE].content for name in shared if WHOLE in stored.get(name, ())}
        headers = _elect(offers, stored, old)
        for name in sorted(name for name in self.held & old.keys() if headers[name] != old[name]):
            outcome.errors.append(f"{spell(name)} is not changed, because a check-only golden starts with it")
            del headers[name]

        updates = {name: {WHOLE: Pin(header)} for name, header in headers.items()}
        for slot, offer in offers.items():
            header = headers.get(header_name(offer.after, slot.flavor)) if offer.after else ""
            if header is None:
                continue
            before = stored[slot.name].get(slot.key)
            if slot in self.protected:
                if before is None or _mismatch(slot, offer, before, old):
                    outcome.errors.append(f"not blessed: {offer.tests[0]} differs from {slot}, which a mark protects")
                continue
            if header != offer.start:
                pin = Pin(offer.start + offer.body)
            else:
                pin = Pin(digest(offer.body) if offer.as_digest else offer.body, offer.as_digest, offer.after)
            updates.setdefault(slot.name, {})[slot.key] = pin
            if before and (mismatch := _mismatch(slot, offer, before, old)):
                outcome.changes[slot] = mismatch.changes()
            outcome.counts["changed" if slot in outcome.changes else "unchanged" if before else "new"] += 1

        for name, update in updates.items():
            pins = stored[name] | update
            outcome.sizes[name] = len(pins)
            if pins != stored[name]:
                self.store.write(name, pins)

    def _read(self, wanted: set[Name], outcome: Outcome) -> dict[Name, dict[Key, Pin]]:
        """The files that may be written. A damaged one counts as empty, unless a mark protects one of its goldens."""
        protected = {slot.name for slot in self.protected}
        stored = {}
        for name in sorted(wanted):
            try:
                stored[name] = self.store.read(name)
            except Unreadable as error:
                if isinstance(error, Damaged) and name not in protected:
                    stored[name] = {}
                    outcome.notes.append(f"written anew, with the goldens of this run alone: {error}")
                else:
                    outcome.errors.append(f"not blessed: {error}")
        return stored


def _collisions(wanted: set[Name]) -> Iterator[str]:
    owners: dict[str, Name] = {}
    for name in sorted(wanted):
        if (owner := owners.setdefault(names.path_of(name), name)) != name:
            yield f"nothing was blessed, because {spell(owner)!r} and {spell(name)!r} map to the same path"


def _elect(offers: dict[Slot, Offer], stored: dict[Name, dict[Key, Pin]], old: dict[Name, str]) -> dict[Name, str]:
    """Each shared header. One changes only if no golden that started with it still does; odd texts are stored whole."""
    votes: defaultdict[Name, Counter[str]] = defaultdict(Counter)
    for slot, offer in offers.items():
        name = header_name(offer.after, slot.flavor)
        pin = stored[slot.name].get(slot.key)
        if offer.after and (name not in old or (pin and pin.after == offer.after)):
            votes[name][offer.start] += 1
    changed = {name: counts for name, counts in votes.items() if old.get(name) not in counts}
    return old | {name: max(sorted(counts), key=counts.__getitem__) for name, counts in changed.items()}


def _mismatch(slot: Slot, offer: Offer, before: Pin, headers: dict[Name, str]) -> Mismatch | None:
    header = headers.get(header_name(before.after, slot.flavor), "") if before.after else ""
    return compare(before, header, offer.start + offer.body, slot.flavor)
