package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import java.util.Optional;

/**
 * Memory that a team allocates together, with a part on each member, reached by rank and byte offset. Corresponds to
 * ComEx's {@code comex_malloc} and the operations on its memory.
 *
 * <pre>{@code
 * Window window = Window.allocate(team, 1024);
 * window.put(next, 0, new double[] {1, 2, 3});
 * Windows.of(team).sync();
 * double first = window.local().getDouble(0);
 * }</pre>
 *
 * <p>A blocking call returns when it has taken effect at the target. An {@code Nb} call returns an event whose meaning
 * is the window's {@link Protocol}, and the caller must not touch the local memory until that event is complete.
 * Operations that are in flight together are not ordered, and an operation's source and destination may not overlap.
 * The target does not have to poll, unless it is a neighbour whose part is not mapped.
 *
 * <p>Accumulates and atomics on one element are atomic with respect to each other, from any ranks and
 * threads. They are not atomic with respect to puts, gets or plain stores.
 *
 * <p>Thread-safe. Bad input throws before anything is written, and so does any use after {@link #free}.
 */
public sealed interface Window permits TeamWindow {
    /** Like {@link #allocate(Team, long, Protocol)}, with {@link Protocol#REQUEST}. */
    static Window allocate(Team team, long nbytes) {
        return allocate(team, nbytes, Protocol.REQUEST);
    }

    /**
     * Allocates a zero-filled window. Collective: it succeeds on every member or throws on every member. It needs no
     * segment, and takes none of the team's handler indices.
     *
     * @param nbytes the size of this member's part, which may be 0 and may differ by rank
     * @param protocol the same on every member
     * @throws dev.gex.GexException if any host lacks the memory
     */
    static Window allocate(Team team, long nbytes, Protocol protocol) {
        return TeamWindow.allocate(team, nbytes, protocol);
    }

    /** Returns the team whose ranks address the parts. */
    Team team();

    /** Returns the completion protocol. */
    Protocol protocol();

    /** Returns the size in bytes of a member's part. */
    long size(int rank);

    /** Returns this member's part, for plain loads and stores. It is aligned to 64 bytes. */
    Memory local();

    /**
     * Returns the address, in a member's process, of an offset in that member's part. The offset may be at most the
     * part's size. {@link Windows#locate} is the inverse. The team's {@linkplain dev.gex.AtomicDomain atomic domains} and
     * {@linkplain dev.gex.runtime.Signals signals} take such addresses.
     */
    long addressOf(int rank, long offset);

    /** Writes {@code nbytes} of {@code memory} to {@code offset} in a member's part. */
    void put(int rank, long offset, Memory memory, long memoryOffset, long nbytes);

    /** Writes the pieces of a shape, whose offsets are relative to {@code offset} and {@code memoryOffset}. */
    void put(int rank, long offset, Memory memory, long memoryOffset, Shape shape);

    /** Starts a put. */
    Event putNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes);

    /** Starts a put of a shape. */
    Event putNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape);

    /** Reads {@code nbytes} at {@code offset} in a member's part into {@code memory}. */
    void get(int rank, long offset, Memory memory, long memoryOffset, long nbytes);

    /** Reads the pieces of a shape, whose offsets are relative to {@code offset} and {@code memoryOffset}. */
    void get(int rank, long offset, Memory memory, long memoryOffset, Shape shape);

    /** Starts a get. */
    Event getNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes);

    /** Starts a get of a shape. */
    Event getNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape);

    /**
     * Adds {@code scale} times each element of {@code memory} to its counterpart in a member's part. The scale gives
     * the elements' type, and says how they must be aligned in the window.
     *
     * @throws IllegalArgumentException if {@code memory} views an array of another type, except {@code byte[]}
     */
    void accumulate(int rank, long offset, Memory memory, long memoryOffset, long nbytes, Scale scale);

    /** Accumulates the pieces of a shape, which may overlap in the window. */
    void accumulate(int rank, long offset, Memory memory, long memoryOffset, Shape shape, Scale scale);

    /** Starts an accumulate. */
    Event accumulateNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes, Scale scale);

    /** Starts an accumulate of a shape. */
    Event accumulateNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape, Scale scale);

    /** Adds to an aligned int, and returns its previous value. */
    int fetchAddInt(int rank, long offset, int value);

    /** Adds to an aligned long, and returns its previous value. */
    long fetchAddLong(int rank, long offset, long value);

    /** Replaces an aligned int, and returns its previous value. */
    int swapInt(int rank, long offset, int value);

    /** Replaces an aligned long, and returns its previous value. */
    long swapLong(int rank, long offset, long value);

    /**
     * Does any atomic operation on an aligned word, and returns the word's previous value. Floating-point operands and
     * results are their raw bits, and only the low half of a 32-bit operand counts. For the forms that do not wait, give
     * an {@linkplain #addressOf address} to an atomic domain.
     *
     * @since 0.2.0
     */
    long apply(int rank, long offset, DataType type, AtomicOp op, long operand1, long operand2);

    /**
     * Starts reading one element for each {@code long} in {@code offsets}, into the consecutive elements of
     * {@code destination}. Leave both alone until the event is complete.
     *
     * @param width the bytes in an element, 4 or 8
     * @since 0.2.0
     */
    Event gatherNb(int rank, Memory offsets, int width, Memory destination);

    /**
     * Returns a member's part, for plain loads and stores, if this process maps it.
     *
     * @since 0.2.0
     */
    Optional<Memory> mapped(int rank);

    /**
     * Runs {@code update}, whose plain loads and stores on one part are then atomic with respect to all accumulates
     * and atomics. It must be short and make no call that communicates, since other ranks spin meanwhile. A handler may
     * call this.
     *
     * @throws IllegalStateException unless the protocol is {@link Protocol#LOCKED_UPDATES}, and the part is this
     *     member's or {@linkplain #mapped mapped}
     * @since 0.2.0
     */
    void updateInPlace(int rank, Runnable update);

    /**
     * Waits until every operation that this rank has started on one member's part has taken effect. Like
     * {@link dev.gex.Rma#fence}, it also orders this thread's earlier accesses to mapped memory before its later ones.
     */
    void fence(int rank);

    /** Calls {@link #fence(int)} for every member. */
    void fence();

    /**
     * Completes every member's operations on the window, and frees it. Collective. The contents of its views are then
     * undefined. Destroying the team or closing the client frees it too.
     *
     * @throws IllegalStateException if it has been freed
     */
    void free();

    /** Writes a whole array. */
    default void put(int rank, long offset, byte[] array) {
        put(rank, offset, Memory.of(array), 0, array.length);
    }

    /** Writes a whole array. */
    default void put(int rank, long offset, int[] array) {
        put(rank, offset, Memory.of(array), 0, (long) array.length * Integer.BYTES);
    }

    /** Writes a whole array. */
    default void put(int rank, long offset, long[] array) {
        put(rank, offset, Memory.of(array), 0, (long) array.length * Long.BYTES);
    }

    /** Writes a whole array. */
    default void put(int rank, long offset, float[] array) {
        put(rank, offset, Memory.of(array), 0, (long) array.length * Float.BYTES);
    }

    /** Writes a whole array. */
    default void put(int rank, long offset, double[] array) {
        put(rank, offset, Memory.of(array), 0, (long) array.length * Double.BYTES);
    }

    /** Fills a whole array. */
    default void get(int rank, long offset, byte[] array) {
        get(rank, offset, Memory.of(array), 0, array.length);
    }

    /** Fills a whole array. */
    default void get(int rank, long offset, int[] array) {
        get(rank, offset, Memory.of(array), 0, (long) array.length * Integer.BYTES);
    }

    /** Fills a whole array. */
    default void get(int rank, long offset, long[] array) {
        get(rank, offset, Memory.of(array), 0, (long) array.length * Long.BYTES);
    }

    /** Fills a whole array. */
    default void get(int rank, long offset, float[] array) {
        get(rank, offset, Memory.of(array), 0, (long) array.length * Float.BYTES);
    }

    /** Fills a whole array. */
    default void get(int rank, long offset, double[] array) {
        get(rank, offset, Memory.of(array), 0, (long) array.length * Double.BYTES);
    }

    /** Accumulates a whole array. */
    default void accumulate(int rank, long offset, int[] array, int scale) {
        accumulate(rank, offset, Memory.of(array), 0, (long) array.length * Integer.BYTES, Scale.ofInt(scale));
    }

    /** Accumulates a whole array. */
    default void accumulate(int rank, long offset, long[] array, long scale) {
        accumulate(rank, offset, Memory.of(array), 0, (long) array.length * Long.BYTES, Scale.ofLong(scale));
    }

    /** Accumulates a whole array. */
    default void accumulate(int rank, long offset, float[] array, float scale) {
        accumulate(rank, offset, Memory.of(array), 0, (long) array.length * Float.BYTES, Scale.ofFloat(scale));
    }

    /** Accumulates a whole array. */
    default void accumulate(int rank, long offset, double[] array, double scale) {
        accumulate(rank, offset, Memory.of(array), 0, (long) array.length * Double.BYTES, Scale.ofDouble(scale));
    }
}
