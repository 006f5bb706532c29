package dev.gex.legacy.internal;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The all-reduces that the GASNet-1 calls run on the world team. A <em>union</em> is the OR of one word from each node.
 * While one is open it reserves the team's collectives, which is how a core collective that overlaps a GASNet-1 barrier
 * is detected. One thread at a time may use this class.
 */
public final class Consensus {
    private static final String HOLDER = "a GASNet-1 barrier";
    private static final Reduction OR = Reduction.of(DataType.I64, ReduceOp.OR);

    private final Collectives collectives;
    private final Memory word = Memory.of(new long[1]);
    private Collectives.@Nullable Reservation reservation;
    private Event union = Event.done();

    Consensus(Team world) {
        this.collectives = world.collectives();
    }

    /** Returns the minimum of the nodes' values. */
    public long least(long mine) {
        return collectives.allReduce(mine, ReduceOp.MIN);
    }

    /** Computes a union, and blocks until it is complete. */
    public long union(long mine) {
        try (Collectives.Reservation reserved = collectives.reserve(HOLDER)) {
            return reserved.allReduce(mine, ReduceOp.OR);
        }
    }

    public void beginUnion(long mine) {
        Collectives.Reservation reserved = collectives.reserve(HOLDER);
        try {
            word.putLong(0, mine);
            union = reserved.allReduceNb(word, word, OR);
            reservation = reserved;
        } catch (RuntimeException e) {
            reserved.close();
            throw e;
        }
    }

    public boolean isUnionOpen() {
        return reservation != null;
    }

    public boolean isUnionReady() {
        return union.test();
    }

    /**
     * Waits for the open union and returns its result. After an interrupt it is still open, and can be waited for
     * again.
     */
    public long awaitUnion() {
        try {
            union.await();
            return word.getLong(0);
        } finally {
            if (!Thread.currentThread().isInterrupted() || union.test()) {
                Objects.requireNonNull(reservation).close();
                reservation = null;
            }
        }
    }
}
