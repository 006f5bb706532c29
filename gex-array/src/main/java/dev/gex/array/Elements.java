package dev.gex.array;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import dev.gex.window.Protocol;
import dev.gex.window.Window;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The memory of an array, and the operations on single elements, which are given by {@linkplain Layout#locate location}
 * and as raw bits. The parts are a window. Updates are items of an aggregator, and are applied a batch at a time:
 * to a mapped part by the rank that makes them, and otherwise by the owner. Whatever else a thread does to a part first
 * {@linkplain #settle waits} for its own updates of that part.
 */
final class Elements {
    // The operations of updates. A switch on an enum would cost four more loads for each element.
    static final int SET = 0;
    static final int ADD = 1;
    static final int SUB = 2;
    static final int MULT = 3;
    static final int MIN = 4;
    static final int MAX = 5;
    static final int AND = 6;
    static final int OR = 7;
    static final int XOR = 8;

    /** The most cells in a part, so that a position fits a location. */
    private static final long MAX_CELLS = 1L << (Long.SIZE - 1 - Layout.OWNER_BITS);

    /**
     * An update is a word with, from the bottom: the operation, a flag, the position and half of the operand's bits. If that
     * is too little the flag is set, the position has the rest of the word, and the operand is a second word.
     */
    private static final int WIDE = 1 << 5;

    private static final int POSITION_SHIFT = 6;
    private static final long NARROW_POSITIONS = 1L << (Integer.SIZE - POSITION_SHIFT);

    /** A larger part misses the cache, and its updates are prefetched, so many words of a batch at a time. */
    private static final long CACHED_BYTES = 2 << 20;

    private static final int PREFETCHED_WORDS = 256;

    final Window window;
    final DataType type;
    final int width;

    /** This rank's cells. */
    final Memory own;

    /** The cells of each rank whose part is mapped. */
    final @Nullable Memory[] mapped;

    private final Kernel kernel;
    private final Aggregator updates;
    private boolean updatesFreed;
    private final int me;

    /** It keeps the compiler from dropping the loads of a prefetch. */
    @SuppressWarnings("UnusedVariable")
    private int prefetched;

    /** The arithmetic of one type. */
    interface Kernel {
        /** Applies a stretch of items, which the static methods here take apart, with plain loads and stores. */
        void apply(Memory cells, Aggregator.Batch batch, int from, int to);
    }

    /** Allocates on every member or on none. Collective. */
    Elements(Layout layout, DataType type, Kernel kernel) {
        Team team = layout.team();
        this.type = type;
        this.width = type.size();
        this.kernel = kernel;
        this.me = team.rank();
        if (layout.cells(0) > MAX_CELLS) {
            throw new IllegalArgumentException(layout.message(
                    "a new array",
                    "a part of %d elements is over the limit of %d".formatted(layout.cells(0), MAX_CELLS)));
        }
        // A team that is destroyed frees the older first, and the last batches still need the window.
        this.updates = Aggregator.create(team, 1, new Receiver());
        try {
            this.window = Window.allocate(team, layout.cells(me) * width, Protocol.LOCKED_UPDATES);
        } catch (RuntimeException e) {
            try {
                updates.free();
            } catch (RuntimeException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
        this.own = window.local();
        this.mapped = new Memory[team.size()];
        Arrays.setAll(mapped, rank -> window.mapped(rank).orElse(null));
        // No batch may arrive before its owner has got this far.
        CollectiveCall.postponeInterrupts(team.barrierNb()::await);
    }

    static boolean isNarrowAdd(long word) {
        return ((int) word & (2 * WIDE - 1)) == ADD;
    }

    static boolean isWide(long word) {
        return (word & WIDE) != 0;
    }

    static long widePositionOf(long word) {
        return word >>> POSITION_SHIFT;
    }

    static int narrowPositionOf(long word) {
        return (int) word >>> POSITION_SHIFT;
    }

    static long narrowOperandOf(long word, int shift) {
        return word >> Integer.SIZE << shift;
    }

    static int opOf(long word) {
        return (int) word & (WIDE - 1);
    }

    /**
     * Starts an update that fetches nothing.
     *
     * @param shift where the half of the operand's bits lies that is usually enough
     */
    void update(long location, int op, long bits, int shift) {
        int owner = Layout.ownerAt(location);
        long position = Layout.positionAt(location);
        long word = position << POSITION_SHIFT | op;
        long half = bits >> shift << Integer.SIZE;
        if (position < NARROW_POSITIONS && narrowOperandOf(half, shift) == bits) {
            updates.push(owner, half | word);
        } else {
            updates.pushPair(owner, word | WIDE, bits);
        }
    }

    long get(long location) {
        int owner = Layout.ownerAt(location);
        Memory cells = mapped[owner];
        if (cells == null) {
            return fetch(location, AtomicOp.GET, 0, 0);
        }
        settle(owner);
        long offset = Layout.positionAt(location) * width;
        return width == Long.BYTES ? cells.getLongVolatile(offset) : cells.getIntVolatile(offset);
    }

    /** Does an atomic, and returns the element's former bits. */
    long fetch(long location, AtomicOp op, long operand1, long operand2) {
        int owner = Layout.ownerAt(location);
        settle(owner);
        return window.apply(owner, Layout.positionAt(location) * width, type, op, operand1, operand2);
    }

    /** Waits until the calling thread's updates of a part have taken effect. */
    void settle(int owner) {
        updates.fence(owner);
    }

    /** Waits until everything that any thread of this rank has started has taken effect. */
    void fence() {
        updates.fence();
        window.fence();
    }

    void free() {
        // A failure may come between the two, and the caller then frees again.
        if (!updatesFreed) {
            updates.free();
            updatesFreed = true;
        }
        window.free();
    }

    private final class Receiver implements Aggregator.InPlaceReceiver {
        @Override
        public boolean receivesFor(int rank) {
            return rank == me || mapped[rank] != null;
        }

        @Override
        public void receive(Aggregator.Batch batch) {
            int owner = batch.target();
            Memory cells = owner == me ? own : Objects.requireNonNull(mapped[owner]);
            for (int next = 0; next < batch.size(); ) {
                int from = next;
                // The cache misses come before the turn at the part's lock, so that ranks can have theirs side by side.
                int to = cells.size() > CACHED_BYTES ? prefetch(cells, batch, from) : batch.size();
                window.updateInPlace(owner, () -> kernel.apply(cells, batch, from, to));
                next = to;
            }
        }
    }

    /**
     * Loads the cells of the next items, and returns where those end. The loop is short, so that many cache misses
     * overlap.
     */
    private int prefetch(Memory cells, Aggregator.Batch batch, int from) {
        long size = width;
        int sum = 0;
        int next = from;
        for (int end = Math.min(batch.size(), from + PREFETCHED_WORDS); next < end; next++) {
            long word = batch.get(next, 0);
            if (isWide(word)) {
                sum += cells.getByte(widePositionOf(word) * size);
                next++;
            } else {
                sum += cells.getByte(narrowPositionOf(word) * size);
            }
        }
        prefetched = sum;
        return next;
    }
}
