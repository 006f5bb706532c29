package dev.gex.run.job;

import dev.gex.run.protocol.ControlKind;
import dev.gex.run.protocol.ControlPacket;
import dev.gex.spi.PackedEntries;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The launcher's side of every session's gathers and fences. A gather waits for all ranks, and a fence only for those
 * that are alive.
 */
final class Exchanges {
    private final int size;
    private final Consumer<ControlPacket> ranks;
    private final Map<Integer, Session> sessions = new HashMap<>();
    private final BitSet gone = new BitSet();

    Exchanges(int size, Consumer<ControlPacket> ranks) {
        this.size = size;
        this.ranks = ranks;
    }

    void gather(int number, int rank, byte[] bytes) {
        Session session = session(number);
        session.joined.set(rank);
        session.contributions[rank] = bytes;
        session.contributed.set(rank);
        if (session.contributed.cardinality() == size) {
            session.contributed.clear();
            ranks.accept(new ControlPacket(
                    ControlKind.RELEASE,
                    ControlPacket.ALL,
                    number,
                    List.of(PackedEntries.pack(List.of(session.contributions)))));
        }
    }

    void fence(int number, int rank) {
        Session session = session(number);
        session.fenced.set(rank);
        releaseFenceIfComplete(number, session);
    }

    void close(int number, int rank) {
        Session session = session(number);
        session.left.set(rank);
        if (!session.hasPassedFence) {
            ranks.accept(ControlPacket.of(
                    ControlKind.PEER_FAILED,
                    ControlPacket.ALL,
                    number,
                    Integer.toString(rank),
                    "gave up its client after an error"));
        }
        releaseFenceIfComplete(number, session);
    }

    /** Stops waiting for a rank. */
    void remove(int rank) {
        gone.set(rank);
        Map.copyOf(sessions).forEach(this::releaseFenceIfComplete);
    }

    boolean hasOpenClient(int rank) {
        return sessions.values().stream().anyMatch(session -> session.joined.get(rank) && !session.left.get(rank));
    }

    /** Returns the ranks that have ended while another rank waits for them to call {@code Gex.init}. */
    BitSet missed() {
        BitSet missed = new BitSet();
        for (Session session : sessions.values()) {
            if (!session.contributed.isEmpty()) {
                BitSet absent = (BitSet) gone.clone();
                absent.andNot(session.joined);
                missed.or(absent);
            }
        }
        return missed;
    }

    private Session session(int number) {
        return sessions.computeIfAbsent(number, unused -> new Session(size));
    }

    private void releaseFenceIfComplete(int number, Session session) {
        BitSet accounted = (BitSet) gone.clone();
        accounted.or(session.left);
        if (accounted.cardinality() == size) {
            sessions.remove(number);
            return;
        }
        accounted.or(session.fenced);
        if (accounted.cardinality() == size) {
            session.fenced.clear();
            session.hasPassedFence = true;
            ranks.accept(ControlPacket.of(ControlKind.RELEASE, ControlPacket.ALL, number));
        }
    }

    private static final class Session {
        final byte[][] contributions;
        final BitSet joined = new BitSet();
        final BitSet contributed = new BitSet();
        final BitSet fenced = new BitSet();
        final BitSet left = new BitSet();
        boolean hasPassedFence;

        Session(int size) {
            contributions = new byte[size][];
        }
    }
}
