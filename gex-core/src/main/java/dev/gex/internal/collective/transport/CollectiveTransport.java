package dev.gex.internal.collective.transport;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FragmentSender;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import java.util.HashMap;
import java.util.Map;

/**
 * The frames of collectives, and the match tables that they go to.
 *
 * <pre>
 *    0  opcode
 *    4  the member addressed
 *    8  team
 *   16  sequence number of the collective; in the answer to a roll call, how many the sender has started
 *   24  the member that sends
 *   28  a message's tag; in a notice, the kind of its cause; in a watch, 1 to hear of a destroy
 *   32  the length of the whole message
 *   40  the offset of this frame's bytes
 *   48  the bytes; in a notice, the rest of its {@link AbortCause}
 * </pre>
 *
 * <p>A member that has waited long for another asks to watch it. From then on it gets a notice if that one closes, or
 * learns in any other way that the team's collectives are lost. So news of a failure follows every chain of waiters, and a long
 * wait sends nothing more that would keep either side from sleeping.
 */
public final class CollectiveTransport {
    /** The most bytes of a message that go in one frame. */
    public static final int PIECE = FragmentSender.MAX_PART;

    private static final int DATA = Opcodes.COLLECTIVE;
    static final int WATCH = Opcodes.COLLECTIVE + 1;
    private static final int NOTICE = Opcodes.COLLECTIVE + 2;
    static final int ROLL_CALL = Opcodes.COLLECTIVE + 3;
    private static final int STARTED = Opcodes.COLLECTIVE + 4;

    private static final int TO = 4;
    private static final int TEAM = 8;
    private static final int SEQUENCE = 16;
    private static final int FROM = 24;
    private static final int TAG = 28;
    private static final int TOTAL = 32;
    private static final int OFFSET = 40;
    private static final int HEADER = 48;

    private final ClientContext context;
    final FrameRouter router;
    private final Map<Address, MatchTable> matchTables = new HashMap<>();
    private final Counter neighbourMessages;
    private final Counter networkMessages;

    /** One rank of one team. Its methods are written out, because linking a record's own slows start-up. */
    public record Address(long team, int rank) {
        @Override
        public boolean equals(Object object) {
            return object instanceof Address other && team == other.team && rank == other.rank;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(team) * 0x9e3779b9 + rank;
        }
    }

    public CollectiveTransport(ClientContext context) {
        this.context = context;
        this.router = context.router();
        this.neighbourMessages = context.counters().counter("collective.messages.neighbour");
        this.networkMessages = context.counters().counter("collective.messages.network");
        context.poller().serve(Lane.REQUEST, DATA, (source, frame, length, owner) -> onData(frame, length));
        context.poller().serve(Lane.REQUEST, WATCH, (source, frame, length, owner) -> onWatch(source, frame));
        context.poller().serve(Lane.REQUEST, NOTICE, (source, frame, length, owner) -> onNotice(frame, length));
        context.poller().serve(Lane.REQUEST, ROLL_CALL, (source, frame, length, owner) -> onRollCall(source, frame));
        context.poller().serve(Lane.REQUEST, STARTED, (source, frame, length, owner) -> onStarted(frame));
    }

    public MatchTable matchTable(Address address) {
        return matchTables.computeIfAbsent(address, unused -> new MatchTable());
    }

    /**
     * Forgets a rank of a destroyed team. A failure may have kept others from destroying it, and they may be shrinking
     * it.
     */
    void destroy(Address address) {
        matchTables.remove(address);
        Address shrinks = new Address(~address.team(), address.rank());
        MatchTable matchTable = matchTables.get(shrinks);
        if (matchTable != null) {
            abortUnstarted(shrinks, matchTable);
        }
    }

    /** Sends bytes, which must not change until they have been sent in full. */
    void send(Address from, int jobRank, int to, long sequence, int tag, Span bytes, SendGroup sends) {
        (router.isNeighbour(jobRank) ? neighbourMessages : networkMessages).increment();
        post(DATA, from, jobRank, to, sequence, tag, bytes, sends);
    }

    /** Sends a frame that belongs to no schedule. */
    void signal(int opcode, Address from, int jobRank, int to, long sequence, int tag, Span bytes) {
        post(opcode, from, jobRank, to, sequence, tag, bytes, new SendGroup(router, Span.EMPTY));
    }

    /** Records that a member's collectives from {@code sequence} on cannot complete, and tells its watchers. */
    public void abortFrom(Address address, long sequence, AbortCause abortCause) {
        MatchTable matchTable = matchTables.get(address);
        if (matchTable != null && matchTable.abortFrom(sequence, abortCause)) {
            matchTable.watchers().forEach((rank, jobRank) -> notify(address, matchTable, rank, jobRank));
        }
    }

    /** Aborts every collective that has not been started here, once the client has begun to close. */
    public void abortUnstarted() {
        matchTables.forEach(this::abortUnstarted);
    }

    private void abortUnstarted(Address address, MatchTable matchTable) {
        abortFrom(address, matchTable.started(), new AbortCause(context.state().rank(), false));
    }

    private void onData(long frame, int length) {
        matchTable(destinationOf(frame))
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
        Address me = destinationOf(frame);
        // If there is no table, either the team has not been made here yet, and then no rank is past its first
        // collective, or it has been destroyed, and then this rank has already done its part.
        MatchTable matchTable = Raw.getLong(frame + SEQUENCE) == 0 ? matchTable(me) : matchTables.get(me);
        if (matchTable != null) {
            boolean destroyed =
                    Raw.getInt(frame + TAG) == 1 && !matchTables.containsKey(new Address(~me.team(), me.rank()));
            if (destroyed || context.state().isClosingWithAll()) {
                abortUnstarted(me, matchTable);
            }
            matchTable.watchers().put(Raw.getInt(frame + FROM), source);
            notify(me, matchTable, Raw.getInt(frame + FROM), source);
        }
    }

    /** Tells a member if this one's collectives have been aborted. */
    @SuppressWarnings("EnumOrdinal") // Ordinals agree because every rank runs the same version.
    void notify(Address from, MatchTable matchTable, int to, int jobRank) {
        long first = matchTable.abortedFrom();
        AbortCause cause = matchTable.abortCauseOf(first);
        if (cause != null) {
            signal(NOTICE, from, jobRank, to, first, cause.kind().ordinal(), cause.toBytes());
        }
    }

    private void onNotice(long frame, int length) {
        AbortCause abortCause = AbortCause.from(Raw.getInt(frame + TAG), frame + HEADER, length - HEADER);
        abortFrom(destinationOf(frame), Raw.getLong(frame + SEQUENCE), abortCause);
    }

    private void onRollCall(int source, long frame) {
        Address me = destinationOf(frame);
        MatchTable matchTable = matchTables.get(me);
        if (matchTable != null) {
            signal(STARTED, me, source, Raw.getInt(frame + FROM), matchTable.started(), 0, Span.EMPTY);
        }
    }

    private void onStarted(long frame) {
        MatchTable matchTable = matchTables.get(destinationOf(frame));
        if (matchTable != null) {
            matchTable.noteStarted(Raw.getInt(frame + FROM), Raw.getLong(frame + SEQUENCE));
        }
    }

    private static Address destinationOf(long frame) {
        return new Address(Raw.getLong(frame + TEAM), Raw.getInt(frame + TO));
    }

    /** Sends a message frame by frame, as room appears. */
    private void post(
            int opcode, Address from, int jobRank, int to, long sequence, int tag, Span bytes, SendGroup sends) {
        // A message that is younger than the copy of the source holds the result of a reduction in place.
        boolean olderThanCopy = sends.copy == null;
        sends.waiting.incrementAndGet();
        router.post(new FragmentSender(router, jobRank, Lane.REQUEST, bytes, 0, bytes.size()) {
            @Override
            public boolean send() {
                if (olderThanCopy) {
                    readFrom(sends.locate(bytes), 0);
                }
                return sends.cancelled || super.send();
            }

            @Override
            protected int headLength() {
                return HEADER;
            }

            @Override
            protected void writeHead(long frame, long position, int length) {
                Raw.putInt(frame, opcode);
                Raw.putInt(frame + TO, to);
                Raw.putLong(frame + TEAM, from.team());
                Raw.putLong(frame + SEQUENCE, sequence);
                Raw.putInt(frame + FROM, from.rank());
                Raw.putInt(frame + TAG, tag);
                Raw.putLong(frame + TOTAL, nbytes());
                Raw.putLong(frame + OFFSET, position);
            }

            @Override
            protected void onSent() {
                sends.waiting.decrementAndGet();
            }
        });
    }
}
