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
 * What the nodes work out together, on the world team's collectives. A union, the OR of a word from each node, keeps
 * those to itself while it is open: that is how a core collective that overlaps a GASNet-1 barrier is caught. One
 * thread at a time may use it.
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

    /** Returns the least of the nodes' values. */
    public long least(long mine) {
        return collectives.allReduce(mine, ReduceOp.MIN);
    }

    /** Does a whole union. */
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

    /** Ends the union and returns it. After an interrupt it is still open, and can be waited for again. */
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
