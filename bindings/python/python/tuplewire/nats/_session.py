"""A member's stay in its group, which lasts as long as one connection."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections import deque
from typing import Any

from nats.aio.msg import Msg

from tuplewire._bus import BusError, Delivery, OutageError
from tuplewire.nats import _headers
from tuplewire.nats._group import Group, first_unacked
from tuplewire.nats._link import Link

# A server hangs up on a client for which too much is waiting, by default 64 MiB.
_MOST_PULLED_BYTES = 16 << 20
# The redeliveries that are gathered to be put in order. The program holds 64 MiB by default.
_MOST_GATHERED_BYTES = 256 << 20
# The seconds that a request for messages lives, and the seconds between two notes.
_INTERVAL = 0.5


class Session:
    """Holds each message that it is given until it is acked, and tells the server so."""

    def __init__(self, link: Link, group: Group) -> None:
        self.link, self.group = link, group
        self.held: dict[int, tuple[Delivery[Any], str]] = {}
        """Each message by its offset, in the order of work, with the subject for its ack."""
        self._acked: deque[int] = deque(maxlen=4096)
        self._inbox = link.client.new_inbox()
        self._awaited = 0
        self._gathered_bytes = 0
        self._is_replaying = False
        self._pull_ended = asyncio.Event()
        self._complaint: str | None = None
        self.is_cleared = False
        self._is_ordered = group.was_left_cleanly
        self._ack_wait: float = group.joined["config"]["ack_wait"] / 1e9
        self._began = time.monotonic()

    async def start(self) -> None:
        client = self.link.client
        # `bus seek` and `bus delete-group` know a running member by this subscription.
        presence = f"{self.link.inbox_prefix}.tuplewire~member~{self.group.path.replace('.', '~')}"
        with self.link.translating():
            await client.subscribe(presence, cb=_ignore)
            self._replies = await client.subscribe(self._inbox, cb=self._receive)
        self._keeper = asyncio.create_task(self._keep())

    async def _receive(self, reply: Msg) -> None:
        if not reply.reply:
            # Only a reply subject tells a message from a status, since any header can be forged.
            headers = reply.headers or {}
            if headers.get("Status") not in ("404", "408"):
                self._complaint = " ".join(headers.values())
            self._pull_ended.set()
            return
        self._awaited -= 1
        if self._awaited <= 0:
            self._pull_ended.set()
        group, words = self.group, reply.reply.split(".")
        # Newer servers put a domain and an account before these.
        deliveries, offset, count = map(int, words[4:7] if len(words) == 9 else words[6:9])
        if not group.stream.is_exclusive and reply.subject != group.stream.topic:
            self._complaint = "the consumer delivers another subject"
            return
        if not group.is_placed:
            # The consumer's very first delivery is where it starts.
            group.done.add(0, offset - count + 1)
            group.is_placed = True
        self._gathered_bytes += len(reply.data)
        self._is_replaying = deliveries > 1 or offset <= group.joined["delivered"]["stream_seq"]
        # A redelivery can cross its message's ack, and would then follow newer messages.
        if deliveries > 1 and offset in self._acked:
            await self._answer([reply.reply], b"+ACK")
        elif offset not in self.held:
            self.held[offset] = _headers.decode(reply.headers, reply.data, offset), reply.reply

    async def next(self) -> Delivery[Any] | None:
        """Returns the oldest message that is held, or `None` if there is none for now."""
        if not self.is_cleared:
            self.is_cleared = await self._audit() and await self._is_in_order()
            if not self.is_cleared:
                await asyncio.sleep(0.1)
                return None
        if not self.held:
            await self._gather()
            if self.held and self.group.done.position not in self.held:
                # Another member has the messages before these, or else they were removed.
                self.is_cleared = await self._audit()
        await self.group.confirm()
        if not self.is_cleared or not self.held:
            return None
        return next(iter(self.held.values()))[0]

    async def _audit(self) -> bool:
        return await self.group.audit(min(self.held, default=None))

    async def _is_in_order(self) -> bool:
        """Says whether the messages that were out at joining are acked, or due to come again.

        If they went to a member that was killed, or down a lost connection, newer ones must not
        pass them. Those that a member gave back as it left are due at once.
        """
        if not self._is_ordered:
            delivered = self.group.joined["delivered"]["stream_seq"]
            consumer = await self.group.describe()
            is_finished = consumer["num_ack_pending"] == 0 or first_unacked(consumer) > delivered
            is_due = time.monotonic() - self._began > self._ack_wait + _INTERVAL
            self._is_ordered = is_finished or is_due
        return self._is_ordered

    async def _gather(self) -> None:
        """Takes a batch of messages, or all that are due to come again, and sorts them.

        The server queues redeliveries as they fall due. So those of a member that was killed or
        left in the middle of that queue come after newer ones.
        """
        self._gathered_bytes = 0
        while self._gathered_bytes < _MOST_GATHERED_BYTES:
            count = len(self.held)
            await self._pull()
            if self._awaited > 0 or not self._is_replaying or len(self.held) == count:
                break
        self.held = dict(sorted(self.held.items()))

    async def _pull(self) -> None:
        config = self.group.joined["config"]
        bounds = [config.get("max_batch", 0), config.get("max_ack_pending", 0)]
        fitting = max(_MOST_PULLED_BYTES // self.link.client.max_payload, 1)
        self._awaited = min([fitting, *(bound for bound in bounds if bound > 0)])
        lifetime = int(_INTERVAL * 1e9)
        expires = min(lifetime, config.get("max_expires") or lifetime)
        # With both settings, the server waits for one message, and then sends what it has.
        request = json.dumps({"batch": self._awaited, "expires": expires, "no_wait": True})
        subject = f"{self.link.api}.CONSUMER.MSG.NEXT.{self.group.path}"
        self._pull_ended.clear()
        with self.link.translating():
            await self.link.client.publish(subject, request.encode(), self._inbox)
        try:
            async with asyncio.timeout(2 * _INTERVAL):
                await self._pull_ended.wait()
        except TimeoutError:
            # A server of 2.9 does not always say that a request has expired.
            await self.group.describe()
            self.link.check_denial()
        if self._complaint is not None:
            raise OutageError(f"consumer `{self.group.path}`: {self._complaint}")
        if not self.held:
            self.is_cleared = await self._audit()

    async def ack(self, offset: int) -> None:
        await self.group.confirm()
        _, subject = self.held.pop(offset)
        self._acked.append(offset)
        if self.group.stream.is_log:
            self.group.done.add(offset, offset + 1)
        # The server takes acks in order, so the last one's receipt covers the others.
        await self._answer([subject], b"+ACK", is_confirmed=not self.held)
        # The client writes, and the keeper runs, only when this task lets them.
        await asyncio.sleep(0)

    async def _answer(self, subjects: list[str], word: bytes, is_confirmed: bool = False) -> None:
        with self.link.translating():
            for subject in subjects[:-1] if is_confirmed else subjects:
                await self.link.client.publish(subject, word)
        if is_confirmed and subjects:
            await self.link.request(subjects[-1], word)

    def _subjects(self) -> list[str]:
        return [subject for _, subject in self.held.values()]

    async def _keep(self) -> None:
        """Keeps what is held from timing out, and the note fresh, while the caller works."""
        while True:
            await asyncio.sleep(min(_INTERVAL, self._ack_wait / 4))
            try:
                await self._answer(self._subjects(), b"+WPI")
                is_sound = await self._audit()
            except BusError:
                is_sound = False
            # `next` then looks for itself, and raises what it finds.
            self.is_cleared &= is_sound

    async def is_drained(self) -> bool:
        """Says whether the group has finished every message of the topic."""
        consumer = await self.group.describe()
        return not consumer["num_pending"] + consumer["num_ack_pending"] and await self._audit()

    async def leave(self) -> None:
        """Gives back what is held, so that nobody waits for it to time out."""
        self._keeper.cancel()
        await asyncio.wait([self._keeper])
        with contextlib.suppress(BusError):
            # While a request is open, the server would hand each message straight back.
            # Draining also takes in the messages that are on their way.
            with self.link.translating():
                await self._replies.drain()  # type: ignore[no-untyped-call]
            await self.group.confirm()
            await self._answer(self._subjects(), b"-NAK", is_confirmed=True)
            # Otherwise the next member would not wait for the messages that this one waited for.
            if self._is_ordered:
                await self.group.sign_off()


async def _ignore(_: Msg) -> None:
    pass
