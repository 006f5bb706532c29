package dev.gex.internal.wire;

import java.util.Locale;
import java.util.Map;

/**
 * What a client has sent, by kind, path and target, and how many messages it has handled from each rank. Used under
 * the engine's lock.
 */
public final class TrafficCounters {
    private static final int KINDS = Kind.values().length;

    private final FrameRouter wire;
    private final int size;

    /** Messages and then bytes, for each rank and kind. A rank's row is made when it is first sent to. */
    private final long[][] sent;

    private final long[] handled;

    /** What is counted apart. */
    public enum Kind {
        SHORT,
        MEDIUM,
        LONG,
        PUT,
        GET
    }

    public TrafficCounters(FrameRouter wire, int size) {
        this.wire = wire;
        this.size = size;
        this.sent = new long[size][];
        this.handled = new long[size];
    }

    @SuppressWarnings("EnumOrdinal") // An index, on the fast path.
    public void countSent(int rank, Kind kind, long nbytes) {
        long[] row = rowOf(rank);
        row[2 * kind.ordinal()]++;
        row[2 * kind.ordinal() + 1] += nbytes;
    }

    /** Returns a rank's counts, for {@link #countShort}. */
    public long[] rowOf(int rank) {
        if (sent[rank] == null) {
            sent[rank] = new long[2 * KINDS];
        }
        return sent[rank];
    }

    /** Does {@link #countSent} for a Short, which is the first kind and has no bytes. */
    public static void countShort(long[] row) {
        row[0]++;
    }

    public void countHandled(int source) {
        handled[source]++;
    }

    /** Returns the number of Active Messages sent to a rank. */
    public long messagesTo(int rank) {
        return count(rank, Kind.SHORT, 0) + count(rank, Kind.MEDIUM, 0) + count(rank, Kind.LONG, 0);
    }

    /** Returns the number of Active Messages from a rank whose handlers have returned. */
    public long handledFrom(int rank) {
        return handled[rank];
    }

    /** Adds the counts that are not zero, by name. */
    public void report(Map<String, Long> counts) {
        for (int rank = 0; rank < size; rank++) {
            String path = wire.isNeighbour(rank) ? "shm" : "net";
            for (Kind kind : Kind.values()) {
                if (count(rank, kind, 0) > 0) {
                    for (String prefix :
                            new String[] {"to." + rank, path + "." + kind.name().toLowerCase(Locale.ROOT)}) {
                        counts.merge(prefix + ".messages", count(rank, kind, 0), Long::sum);
                        counts.merge(prefix + ".bytes", count(rank, kind, 1), Long::sum);
                    }
                }
            }
            if (handled[rank] > 0) {
                counts.merge("handled.messages", handled[rank], Long::sum);
            }
        }
    }

    @SuppressWarnings("EnumOrdinal") // An index.
    private long count(int rank, Kind kind, int column) {
        return sent[rank] == null ? 0 : sent[rank][2 * kind.ordinal() + column];
    }
}
