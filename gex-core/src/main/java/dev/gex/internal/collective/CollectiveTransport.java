package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.PendingSend;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The frames of collectives, and the mailboxes that they go to.
 *
 * <pre>
 *    0  opcode
 *    4  the member addressed
 *    8  team
 *   16  sequence number of the collective
 *   24  the member that sends
 *   28  a parcel's tag; in a notice, 1 for a failure and 0 for a close; in a watch, 1 to hear of a destroy
 *   32  the length of the whole message
 *   40  the offset of this frame's bytes
 *   48  the bytes; in a notice, the job rank that has failed or closes
 * </pre>
 *
 * <p>A member that has waited long for another asks to watch it. From then on it gets a notice if that one closes, or
 * learns in any other way that the team's collectives are lost. So bad news follows every chain of waiters, and a long
 * wait sends nothing more that would keep either side from sleeping.
 */
final class CollectiveTransport {
    /** The most bytes of a parcel that go in one frame. */
    static final int PIECE = 63 << 10;

    private static final int PARCEL = Opcodes.COLLECTIVE;
    private static final int WATCH = Opcodes.COLLECTIVE + 1;
    private static final int NOTICE = Opcodes.COLLECTIVE + 2;

    private static final int TO = 4;
    private static final int TEAM = 8;
    private static final int SEQUENCE = 16;
    private static final int FROM = 24;
    private static final int TAG = 28;
    private static final int TOTAL = 32;
    private static final int OFFSET = 40;
    private static final int HEADER = 48;

    private final ClientContext context;
    private final FrameRouter router;
    private final Map<Address, MatchTable> mailboxes = new HashMap<>();
    private final Counter neighbourParcels;
    private final Counter networkParcels;

    /** One member of one team. Its methods are written out for the same reason as a label's. */
    record Address(long team, int member) {
        @Override
        public boolean equals(Object object) {
            return object instanceof Address other && team == other.team && member == other.member;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(team) * 0x9e3779b9 + member;
        }
    }

    /** Counts the parcels that have yet to leave, and can call them off. */
    static final class Departures {
        private final AtomicInteger waiting = new AtomicInteger();

        /** Guarded by the router's lock, under which the parcels are read. */
        private boolean cancelled;

        private final SourceBuffer source;

        /** Counts parcels that are not read from a user's memory. */
        Departures() {
            this(new SourceBuffer(Span.EMPTY));
        }

        Departures(SourceBuffer source) {
            this.source = source;
        }

        boolean haveLeft() {
            return waiting.get() == 0;
        }
    }

    CollectiveTransport(ClientContext context) {
        this.context = context;
        this.router = context.router();
        this.neighbourParcels = context.counters().counter("collective.messages.neighbour");
        this.networkParcels = context.counters().counter("collective.messages.network");
        context.poller().serve(Lane.REQUEST, PARCEL, (source, frame, length, owner) -> onParcel(frame, length));
        context.poller().serve(Lane.REQUEST, WATCH, (source, frame, length, owner) -> onWatch(source, frame));
        context.poller().serve(Lane.REQUEST, NOTICE, (source, frame, length, owner) -> onNotice(frame));
    }

    MatchTable mailbox(Address address) {
        return mailboxes.computeIfAbsent(address, unused -> new MatchTable());
    }

    /** Forgets a member. A failure may have kept others from destroying the team too, and they may be shrinking it. */
    void destroy(Address address) {
        mailboxes.remove(address);
        Address shrinks = new Address(~address.team(), address.member());
        MatchTable mailbox = mailboxes.get(shrinks);
        if (mailbox != null) {
            loseUnstarted(shrinks, mailbox);
        }
    }

    /** Sends bytes, which must stay as they are until they have left. */
    void send(Address from, int jobRank, int to, long sequence, int tag, Span bytes, Departures departures) {
        (router.isNeighbour(jobRank) ? neighbourParcels : networkParcels).increment();
        departures.waiting.incrementAndGet();
        router.post(new Letter(PARCEL, from, jobRank, to, sequence, tag, bytes, departures));
    }

    /** Calls off the parcels that have yet to leave, so that their bytes are read no more. */
    void cancel(Departures departures) {
        router.locked(() -> departures.cancelled = true);
    }

    /** Has the parcels that have yet to leave read a copy of the user's source. */
    void copySource(Departures departures) {
        Span snapshot = departures.source.snapshot();
        router.locked(() -> departures.source.replaceWith(snapshot));
    }

    /**
     * Asks for notices from a member that collective number {@code sequence} waits for. A shrink that knows that the
     * member has once joined the team passes {@code unlessDestroyed}, and then also hears if it has left.
     */
    void watch(Address from, int jobRank, int to, long sequence, boolean unlessDestroyed) {
        router.post(
                new Letter(WATCH, from, jobRank, to, sequence, unlessDestroyed ? 1 : 0, Span.EMPTY, new Departures()));
    }

    /** Records that a member's collectives from {@code sequence} on cannot complete, and tells its watchers. */
    void lose(Address address, long sequence, AbortCause loss) {
        MatchTable mailbox = mailboxes.get(address);
        if (mailbox != null && mailbox.lose(sequence, loss)) {
            mailbox.watchers().forEach((member, jobRank) -> notify(address, mailbox, member, jobRank));
        }
    }

    /** Gives up every collective that has not been started here, once the client has begun to close. */
    void loseUnstarted() {
        mailboxes.forEach(this::loseUnstarted);
    }

    private void loseUnstarted(Address address, MatchTable mailbox) {
        lose(address, mailbox.started(), new AbortCause(context.state().rank(), false));
    }

    private void onParcel(long frame, int length) {
        mailbox(addressee(frame))
                .deliver(
                        Raw.getLong(frame + SEQUENCE),
                        Raw.getInt(frame + FROM),
                        Raw.getInt(frame + TAG),
                        Raw.getLong(frame + TOTAL),
                        Raw.getLong(frame + OFFSET),
                        frame + HEADER,
                        length - HEADER);
    }

    private void onWatch(int source, long frame) {
        Address me = addressee(frame);
        // Without a mailbox the team has either not been made here, and then no member is past its first collective,
        // or it has been destroyed, and then all are, and this member has done its part.
        MatchTable mailbox = Raw.getLong(frame + SEQUENCE) == 0 ? mailbox(me) : mailboxes.get(me);
        if (mailbox != null) {
            boolean destroyed =
                    Raw.getInt(frame + TAG) == 1 && !mailboxes.containsKey(new Address(~me.team(), me.member()));
            if (destroyed || context.state().isClosing()) {
                loseUnstarted(me, mailbox);
            }
            mailbox.watchers().put(Raw.getInt(frame + FROM), source);
            notify(me, mailbox, Raw.getInt(frame + FROM), source);
        }
    }

    private void notify(Address from, MatchTable mailbox, int to, int jobRank) {
        AbortCause loss = mailbox.lossOf(mailbox.lostFrom());
        if (loss != null) {
            Span culprit = Scratch.of(Integer.BYTES);
            culprit.putInt(0, loss.jobRank());
            int tag = loss.failed() ? 1 : 0;
            router.post(new Letter(NOTICE, from, jobRank, to, mailbox.lostFrom(), tag, culprit, new Departures()));
        }
    }

    private void onNotice(long frame) {
        AbortCause loss = new AbortCause(Raw.getInt(frame + HEADER), Raw.getInt(frame + TAG) == 1);
        lose(addressee(frame), Raw.getLong(frame + SEQUENCE), loss);
    }

    private static Address addressee(long frame) {
        return new Address(Raw.getLong(frame + TEAM), Raw.getInt(frame + TO));
    }

    /** A parcel or other message on its way out. */
    private final class Letter implements PendingSend {
        private final int opcode;
        private final Address from;
        private final int jobRank;
        private final int to;
        private final long sequence;
        private final int tag;
        private final Span bytes;
        private final Departures departures;

        /** A later letter from the same addresses carries the result of a reduction in place, which no copy has. */
        private final boolean olderThanCopy;

        private long sent;

        Letter(
                int opcode,
                Address from,
                int jobRank,
                int to,
                long sequence,
                int tag,
                Span bytes,
                Departures departures) {
            this.opcode = opcode;
            this.from = from;
            this.jobRank = jobRank;
            this.to = to;
            this.sequence = sequence;
            this.tag = tag;
            this.bytes = bytes;
            this.departures = departures;
            this.olderThanCopy = !departures.source.isCopied();
        }

        @Override
        public int rank() {
            return jobRank;
        }

        @Override
        public Lane lane() {
            return Lane.REQUEST;
        }

        @Override
        public boolean send() {
            if (departures.cancelled) {
                return true;
            }
            Span located = olderThanCopy ? departures.source.locate(bytes) : bytes;
            do {
                int length = (int) Math.min(PIECE, bytes.size() - sent);
                long frame = router.tryClaim(jobRank, Lane.REQUEST, HEADER + length);
                if (frame == Conduit.FULL) {
                    return false;
                }
                Raw.putInt(frame, opcode);
                Raw.putInt(frame + TO, to);
                Raw.putLong(frame + TEAM, from.team());
                Raw.putLong(frame + SEQUENCE, sequence);
                Raw.putInt(frame + FROM, from.member());
                Raw.putInt(frame + TAG, tag);
                Raw.putLong(frame + TOTAL, bytes.size());
                Raw.putLong(frame + OFFSET, sent);
                located.copyToAddress(sent, frame + HEADER, length);
                router.commit(HEADER + length);
                sent += length;
            } while (sent < bytes.size());
            departures.waiting.decrementAndGet();
            return true;
        }

        @Override
        public void fail(GexException cause) {
            // It never leaves, so its collective stays pending until the same failure or close ends that too.
        }
    }
}
