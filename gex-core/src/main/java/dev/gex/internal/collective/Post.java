package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Outgoing;
import dev.gex.internal.wire.Wire;
import dev.gex.spi.Conduit;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The frames of collectives, and the mailboxes that they go to.
 *
 * <pre>
 *    0  opcode
 *    4  the member addressed
 *    8  team
 *   16  sequence number of the collective
 *   24  the member that sends
 *   28  parcel: tag           answer: what is lost, if anything
 *   32  parcel: total length  answer: the job rank that is to blame
 *   40  parcel: offset of this frame's bytes, which follow
 * </pre>
 *
 * <p>A probe asks a member whether a collective can still complete, and the answer is the only reply.
 */
final class Post {
    /** The most bytes of a parcel that go in one frame. */
    static final int PIECE = 63 << 10;

    private static final int PARCEL = Opcodes.COLLECTIVE;
    private static final int PROBE = Opcodes.COLLECTIVE + 1;
    private static final int ANSWER = Opcodes.COLLECTIVE + 2;

    private static final int TO = 4;
    private static final int TEAM = 8;
    private static final int SEQUENCE = 16;
    private static final int FROM = 24;
    private static final int TAG = 28;
    private static final int TOTAL = 32;
    private static final int OFFSET = 40;
    private static final int HEADER = 48;

    private static final int ALL_IS_WELL = 0;
    private static final int CLOSING = 1;
    private static final int FAILED = 2;

    private final Fabric fabric;
    private final Wire wire;
    private final Map<Address, Mailbox> mailboxes = new HashMap<>();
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
        private int waiting;
        private boolean cancelled;

        boolean haveLeft() {
            return waiting == 0;
        }

        void cancel() {
            cancelled = true;
        }
    }

    Post(Fabric fabric) {
        this.fabric = fabric;
        this.wire = fabric.wire();
        this.neighbourParcels = fabric.counters().counter("collective.messages.neighbour");
        this.networkParcels = fabric.counters().counter("collective.messages.network");
        wire.serve(Lane.REQUEST, PARCEL, (source, frame, length, owner) -> onParcel(frame, length));
        wire.serve(Lane.REQUEST, PROBE, (source, frame, length, owner) -> onProbe(source, frame));
        wire.serve(Lane.REPLY, ANSWER, (source, frame, length, owner) -> onAnswer(frame));
    }

    Mailbox mailbox(Address address) {
        return mailboxes.computeIfAbsent(address, unused -> new Mailbox());
    }

    void remove(Address address) {
        mailboxes.remove(address);
    }

    /** Sends bytes, which must stay as they are until they have left. */
    void send(Address from, int jobRank, int to, long sequence, int tag, Span bytes, Departures departures) {
        (wire.isNeighbour(jobRank) ? neighbourParcels : networkParcels).increment();
        departures.waiting++;
        fabric.outbox().post(new Letter(PARCEL, from, jobRank, to, sequence, tag, bytes, departures));
    }

    void probe(Address from, int jobRank, int to, long sequence) {
        fabric.outbox().post(new Letter(PROBE, from, jobRank, to, sequence, 0, Span.EMPTY, new Departures()));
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

    private void onProbe(int source, long frame) {
        Address me = addressee(frame);
        long sequence = Raw.getLong(frame + SEQUENCE);
        Loss loss = lossOf(me, sequence);
        long answer = wire.claimReply(source, HEADER);
        if (answer != Conduit.FULL) {
            int state = loss == null ? ALL_IS_WELL : loss.failed() ? FAILED : CLOSING;
            writeHeader(answer, ANSWER, me, Raw.getInt(frame + FROM), sequence, state);
            Raw.putLong(answer + TOTAL, loss == null ? 0 : loss.jobRank());
            wire.commit(HEADER);
        }
    }

    private @Nullable Loss lossOf(Address me, long sequence) {
        Mailbox mailbox = mailboxes.get(me);
        if (mailbox != null && mailbox.isLost(sequence)) {
            return mailbox.lossOf(sequence);
        }
        // Without a mailbox the team was either never made here, and then no member is past its first collective, or
        // it was destroyed, and then all are, and this member has done its part.
        boolean unstarted = mailbox == null ? sequence == 0 : sequence >= mailbox.started();
        return unstarted && fabric.health().isClosing()
                ? new Loss(fabric.health().rank(), false)
                : null;
    }

    private void onAnswer(long frame) {
        Mailbox mailbox = mailboxes.get(addressee(frame));
        if (mailbox != null) {
            mailbox.endProbe(Raw.getInt(frame + FROM));
            int state = Raw.getInt(frame + TAG);
            if (state != ALL_IS_WELL) {
                Loss loss = new Loss((int) Raw.getLong(frame + TOTAL), state == FAILED);
                mailbox.lose(loss.failed() ? 0 : Raw.getLong(frame + SEQUENCE), loss);
            }
        }
    }

    private static Address addressee(long frame) {
        return new Address(Raw.getLong(frame + TEAM), Raw.getInt(frame + TO));
    }

    private static void writeHeader(long frame, int opcode, Address from, int to, long sequence, int tag) {
        Raw.putInt(frame, opcode);
        Raw.putInt(frame + TO, to);
        Raw.putLong(frame + TEAM, from.team());
        Raw.putLong(frame + SEQUENCE, sequence);
        Raw.putInt(frame + FROM, from.member());
        Raw.putInt(frame + TAG, tag);
    }

    /** A parcel or a probe on its way out. */
    private final class Letter implements Outgoing {
        private final int opcode;
        private final Address from;
        private final int jobRank;
        private final int to;
        private final long sequence;
        private final int tag;
        private final Span bytes;
        private final Departures departures;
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
        }

        @Override
        public int rank() {
            return jobRank;
        }

        @Override
        public boolean send() {
            if (departures.cancelled) {
                return true;
            }
            do {
                int length = (int) Math.min(PIECE, bytes.size() - sent);
                long frame = wire.tryClaim(jobRank, Lane.REQUEST, HEADER + length);
                if (frame == Conduit.FULL) {
                    return false;
                }
                writeHeader(frame, opcode, from, to, sequence, tag);
                Raw.putLong(frame + TOTAL, bytes.size());
                Raw.putLong(frame + OFFSET, sent);
                bytes.read(sent, frame + HEADER, length);
                wire.commit(HEADER + length);
                sent += length;
            } while (sent < bytes.size());
            departures.waiting--;
            return true;
        }

        @Override
        public void fail(GexException cause) {
            // It never leaves, so its collective stays pending until the same failure or close ends that too.
        }
    }
}
