package dev.gex;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The operations that every member of a {@link Team} takes part in. Ranks are those of the team.
 *
 * <p>Every member must start the same collectives in the same order, though each may pick its own form: blocking,
 * non-blocking, over {@link Memory} or over values. Any number may be pending, and they move on in any poll. None
 * completes before every member has started it.
 *
 * <p>An operation uses the whole of each {@code Memory}, so pass a {@linkplain Memory#slice slice} for a part. Leave
 * both alone until it is complete. A source may overlap its destination, or be the same.
 *
 * <p>A bad argument throws at once, on the caller alone, and starts nothing. If members disagree on the kind, root,
 * size or reduction, the operation fails on all with a {@link GexException}, nothing is written, and the team stays
 * usable. It also fails if a member closes its client instead of starting it, and with a {@link PeerFailedException} if
 * a member has failed.
 *
 * <p>An interrupt ends a blocking call with a {@code GexException}, and the operation goes on from a copy of its source,
 * so the caller may change that. The destination is still written. The {@code allGather} of byte arrays and the
 * {@code allToAll} of arrays fail on all members instead.
 */
public interface Collectives {
    /** Does {@link Team#barrier}. */
    void barrier();

    /** Does {@link Team#barrierNb}. Corresponds to {@code gex_Coll_BarrierNB}. */
    Event barrierNb();

    /** Copies the root's {@code data} over every other member's. Corresponds to {@code gex_Coll_BroadcastNB}. */
    Event broadcastNb(int root, Memory data);

    /** Does {@link #broadcastNb} and waits. */
    default void broadcast(int root, Memory data) {
        broadcastNb(root, data).await();
    }

    /** Returns the root's value. */
    long broadcast(int root, long value);

    /** Returns the root's value. */
    default double broadcast(int root, double value) {
        return Double.longBitsToDouble(broadcast(root, Double.doubleToRawLongBits(value)));
    }

    /**
     * Returns the root's value. The forms for an {@code int} have names of their own, so that an {@code int} that is
     * given to a form for a {@code long} is still added up in 64 bits. Members may mix the two.
     *
     * @since 0.2.0
     */
    default int broadcastInt(int root, int value) {
        return (int) broadcast(root, (long) value);
    }

    /** Copies the root's array over every other member's. */
    default void broadcast(int root, byte[] values) {
        broadcast(root, Memory.of(values));
    }

    /** Copies the root's array over every other member's. */
    default void broadcast(int root, int[] values) {
        broadcast(root, Memory.of(values));
    }

    /** Copies the root's array over every other member's. */
    default void broadcast(int root, long[] values) {
        broadcast(root, Memory.of(values));
    }

    /** Copies the root's array over every other member's. */
    default void broadcast(int root, float[] values) {
        broadcast(root, Memory.of(values));
    }

    /** Copies the root's array over every other member's. */
    default void broadcast(int root, double[] values) {
        broadcast(root, Memory.of(values));
    }

    /**
     * Combines the members' sources, element by element, into the root's destination. Corresponds to
     * {@code gex_Coll_ReduceToOneNB}.
     *
     * @param destination as large as the source; ignored except at the root
     */
    Event reduceNb(int root, Memory source, @Nullable Memory destination, Reduction reduction);

    /** Does {@link #reduceNb} and waits. */
    default void reduce(int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        reduceNb(root, source, destination, reduction).await();
    }

    /**
     * Combines the members' sources, element by element, into every member's destination. All get the same bits, and so
     * does a later call with the same input. Corresponds to {@code gex_Coll_ReduceToAllNB}.
     */
    Event allReduceNb(Memory source, Memory destination, Reduction reduction);

    /** Does {@link #allReduceNb} and waits. */
    void allReduce(Memory source, Memory destination, Reduction reduction);

    /** Combines the members' values as {@link DataType#I64}. */
    long allReduce(long value, ReduceOp op);

    /** Combines the members' values as {@link DataType#DOUBLE}. */
    double allReduce(double value, ReduceOp op);

    /**
     * Combines the members' values, wrapping around as an {@code int} does.
     *
     * @since 0.2.0
     */
    default int allReduceInt(int value, ReduceOp op) {
        return (int) allReduce((long) value, op);
    }

    /** Combines the members' arrays in place. */
    default void allReduce(int[] values, ReduceOp op) {
        allReduce(Memory.of(values), Memory.of(values), Reduction.of(DataType.I32, op));
    }

    /** Combines the members' arrays in place. */
    default void allReduce(long[] values, ReduceOp op) {
        allReduce(Memory.of(values), Memory.of(values), Reduction.of(DataType.I64, op));
    }

    /** Combines the members' arrays in place. */
    default void allReduce(float[] values, ReduceOp op) {
        allReduce(Memory.of(values), Memory.of(values), Reduction.of(DataType.FLOAT, op));
    }

    /** Combines the members' arrays in place. */
    default void allReduce(double[] values, ReduceOp op) {
        allReduce(Memory.of(values), Memory.of(values), Reduction.of(DataType.DOUBLE, op));
    }

    /**
     * Combines the members' sources, element by element, and gives each member one block of the result, in rank order.
     *
     * @param source as large as all the destinations, each of which holds whole elements
     */
    Event reduceScatterNb(Memory source, Memory destination, Reduction reduction);

    /** Does {@link #reduceScatterNb} and waits. */
    void reduceScatter(Memory source, Memory destination, Reduction reduction);

    /** Gives each member the combination of the sources of ranks 0 to its own. */
    Event scanNb(Memory source, Memory destination, Reduction reduction);

    /** Does {@link #scanNb} and waits. */
    default void scan(Memory source, Memory destination, Reduction reduction) {
        scanNb(source, destination, reduction).await();
    }

    /** Combines the values of ranks 0 to this one as {@link DataType#I64}. */
    default long scan(long value, ReduceOp op) {
        long[] cell = {value};
        scan(Memory.of(cell), Memory.of(cell), Reduction.of(DataType.I64, op));
        return cell[0];
    }

    /** Combines the values of ranks 0 to this one as {@link DataType#DOUBLE}. */
    default double scan(double value, ReduceOp op) {
        double[] cell = {value};
        scan(Memory.of(cell), Memory.of(cell), Reduction.of(DataType.DOUBLE, op));
        return cell[0];
    }

    /**
     * Combines the values of ranks 0 to this one, wrapping around as an {@code int} does.
     *
     * @since 0.2.0
     */
    default int scanInt(int value, ReduceOp op) {
        return (int) scan((long) value, op);
    }

    /** Gives each member the combination of the sources of all lower ranks. Rank 0's destination stays as it is. */
    Event exclusiveScanNb(Memory source, Memory destination, Reduction reduction);

    /** Does {@link #exclusiveScanNb} and waits. */
    default void exclusiveScan(Memory source, Memory destination, Reduction reduction) {
        exclusiveScanNb(source, destination, reduction).await();
    }

    /**
     * Combines the values of all lower ranks as {@link DataType#I64}. Rank 0 gets the operator's identity, so
     * {@link ReduceOp#ADD} turns counts into offsets.
     *
     * @since 0.2.0
     */
    default long exclusiveScan(long value, ReduceOp op) {
        long[] result = {
            switch (op) {
                case ADD, OR, XOR -> 0;
                case MULT -> 1;
                case MIN -> Long.MAX_VALUE;
                case MAX -> Long.MIN_VALUE;
                case AND -> -1;
            }
        };
        exclusiveScan(Memory.of(new long[] {value}), Memory.of(result), Reduction.of(DataType.I64, op));
        return result[0];
    }

    /**
     * Combines the values of all lower ranks as {@link DataType#DOUBLE}. Rank 0 gets the operator's identity.
     *
     * @since 0.2.0
     */
    default double exclusiveScan(double value, ReduceOp op) {
        double[] result = {
            switch (op) {
                case MULT -> 1;
                case MIN -> Double.POSITIVE_INFINITY;
                case MAX -> Double.NEGATIVE_INFINITY;
                default -> 0;
            }
        };
        exclusiveScan(Memory.of(new double[] {value}), Memory.of(result), Reduction.of(DataType.DOUBLE, op));
        return result[0];
    }

    /**
     * Combines the values of all lower ranks, wrapping around as an {@code int} does. Rank 0 gets the operator's
     * identity.
     *
     * @since 0.2.0
     */
    default int exclusiveScanInt(int value, ReduceOp op) {
        long result = exclusiveScan((long) value, op);
        boolean extreme = op == ReduceOp.MIN || op == ReduceOp.MAX;
        return (int) (extreme ? Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, result)) : result);
    }

    /**
     * Puts the members' sources one after another, in rank order, in the root's destination.
     *
     * @param destination as large as all the sources; ignored except at the root
     */
    Event gatherNb(int root, Memory source, @Nullable Memory destination);

    /** Does {@link #gatherNb} and waits. */
    default void gather(int root, Memory source, @Nullable Memory destination) {
        gatherNb(root, source, destination).await();
    }

    /**
     * Cuts the root's source into equal blocks, and gives one to each member in rank order.
     *
     * @param source as large as all the destinations; ignored except at the root
     */
    Event scatterNb(int root, @Nullable Memory source, Memory destination);

    /** Does {@link #scatterNb} and waits. */
    default void scatter(int root, @Nullable Memory source, Memory destination) {
        scatterNb(root, source, destination).await();
    }

    /** Puts the members' sources one after another, in rank order, in every member's destination. */
    Event allGatherNb(Memory source, Memory destination);

    /** Does {@link #allGatherNb} and waits. */
    default void allGather(Memory source, Memory destination) {
        allGatherNb(source, destination).await();
    }

    /** Returns every member's value, by rank. */
    long[] allGather(long value);

    /** Returns every member's value, by rank. */
    double[] allGather(double value);

    /**
     * Returns every member's value, by rank.
     *
     * @since 0.2.0
     */
    default int[] allGatherInt(int value) {
        return Arrays.stream(allGather((long) value))
                .mapToInt(each -> (int) each)
                .toArray();
    }

    /** Returns every member's bytes, by rank. Their lengths may differ. All members must use this form. */
    List<byte[]> allGather(byte[] bytes);

    /**
     * Sends each member its own block. Source and destination hold an equal block for each rank, and block {@code j} of
     * rank {@code i}'s source becomes block {@code i} of rank {@code j}'s destination.
     */
    Event allToAllNb(Memory source, Memory destination);

    /** Does {@link #allToAllNb(Memory, Memory)} and waits. */
    default void allToAll(Memory source, Memory destination) {
        allToAllNb(source, destination).await();
    }

    /**
     * Does an all-to-all with blocks of any sizes, which lie one after another from the start of each memory. All members
     * must use this form.
     *
     * @param sourceSizes the bytes to send to each rank
     * @param destinationSizes the bytes to receive from each rank, which must be what that rank sends
     */
    Event allToAllNb(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes);

    /** Does {@link #allToAllNb(Memory, long[], Memory, long[])} and waits. */
    default void allToAll(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes) {
        allToAllNb(source, sourceSizes, destination, destinationSizes).await();
    }

    /**
     * Sends {@code blocks[j]} to rank {@code j}, and returns what each rank has sent to this one. The blocks may have any
     * lengths, which the receivers need not know. All members must use this form.
     *
     * @since 0.2.0
     */
    long[][] allToAll(long[][] blocks);

    /**
     * Like {@link #allToAll(long[][])}.
     *
     * @since 0.2.0
     */
    int[][] allToAll(int[][] blocks);

    /**
     * Like {@link #allToAll(long[][])}.
     *
     * @since 0.2.0
     */
    double[][] allToAll(double[][] blocks);

    /**
     * Like {@link #allToAll(long[][])}.
     *
     * @since 0.2.0
     */
    float[][] allToAll(float[][] blocks);

    /**
     * Like {@link #allToAll(long[][])}.
     *
     * @since 0.2.0
     */
    byte[][] allToAll(byte[][] blocks);

    /**
     * Reserves this member's collectives for one user, such as a split-phase barrier that nothing may come between.
     * Until the reservation is closed, a collective call on the team by any other route throws
     * {@link IllegalStateException}. It does not communicate.
     *
     * @param holder names the user in that exception
     * @throws IllegalStateException if a collective of the team is pending here, or the team is already reserved
     */
    Reservation reserve(String holder);

    /** The only route to a team's collectives, for as long as it is open. */
    interface Reservation extends Collectives, AutoCloseable {
        /** Ends the reservation. What it started goes on. A second call does nothing. */
        @Override
        void close();
    }
}
