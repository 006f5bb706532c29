package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Health;
import dev.gex.internal.segment.Targets;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A vector or indexed transfer: two lists, cut wherever either has a break. */
final class PieceList implements Shape {
    /** No pieces. */
    static final PieceList EMPTY = new Builder(0).build();

    /** At most half of a frame describes pieces. */
    private static final int MAX_ENTRIES = 4000;

    private final long[] addresses;
    private final Span[] memories;
    private final long[] offsets;

    /** Where each piece starts in the stream, and then the stream's length. */
    private final long[] positions;

    private final long smallBytes;
    private final long lowest;
    private final long extent;
    private final Use[] uses;

    /** What a run of pieces needs of one Memory, so that checking it again does not visit each. */
    private record Use(Span memory, long offset, long extent, long nbytes) {}

    /** Gathers checked pieces, and joins each to the one before where it continues that at both ends. */
    static final class Builder {
        private final long[] addresses;
        private final Span[] memories;
        private final long[] offsets;
        private final long[] lengths;
        private int count;

        Builder(int capacity) {
            addresses = new long[capacity];
            memories = new Span[capacity];
            offsets = new long[capacity];
            lengths = new long[capacity];
        }

        void add(long address, Span memory, long offset, long length) {
            int last = count - 1;
            if (count > 0
                    && address == addresses[last] + lengths[last]
                    && memory == memories[last]
                    && offset == offsets[last] + lengths[last]) {
                lengths[last] += length;
                return;
            }
            addresses[count] = address;
            memories[count] = memory;
            offsets[count] = offset;
            lengths[count++] = length;
        }

        /**
         * Makes the list.
         *
         * @throws ArithmeticException if the remote addresses overflow
         */
        PieceList build() {
            return new PieceList(this);
        }
    }

    private PieceList(Builder from) {
        int count = from.count;
        addresses = new long[count];
        memories = new Span[count];
        offsets = new long[count];
        positions = new long[count + 1];
        int small = take(from, 0, false);
        if (small < count) {
            take(from, small, true);
        }
        smallBytes = positions[small];
        long low = count == 0 ? 0 : addresses[0];
        long high = low;
        for (int i = 0; i < count; i++) {
            low = Math.min(low, addresses[i]);
            high = Math.max(high, Math.addExact(addresses[i], lengthOf(i)));
        }
        lowest = low;
        extent = Math.subtractExact(high, low);
        uses = findUses();
    }

    @Override
    public long nbytes() {
        return positions[addresses.length];
    }

    @Override
    public long lowest() {
        return lowest;
    }

    @Override
    public long extent() {
        return extent;
    }

    @Override
    public long smallBytes() {
        return smallBytes;
    }

    @Override
    public Piece pieceAt(long position) {
        int i = indexOf(position);
        return new Piece(addresses[i], memories[i], offsets[i], lengthOf(i));
    }

    @Override
    public void check(Health health, String operation, boolean put) {
        boolean crowded = put && nbytes() > extent;
        for (Use use : uses) {
            Targets.checkLocal(health, operation, use.memory(), use.offset(), use.extent(), !put);
            crowded |= !put && use.nbytes() > use.extent();
        }
        if (crowded) {
            throw Shape.overlapping(health, operation, put);
        }
    }

    @Override
    public void copy(long shift, boolean put) {
        for (int i = 0; i < addresses.length; i++) {
            move(i, 0, lengthOf(i), null, addresses[i] + shift, put);
        }
    }

    @Override
    public void stream(long position, long nbytes, @Nullable Object base, long buffer, boolean gather) {
        long done = 0;
        for (int i = indexOf(position); done < nbytes; i++) {
            long within = position + done - positions[i];
            long length = Math.min(lengthOf(i) - within, nbytes - done);
            move(i, within, length, base, buffer + done, gather);
            done += length;
        }
    }

    @Override
    public int partAt(long position, long end) {
        int first = indexOf(position);
        int reached = indexOf(Math.min(end, position + PackedProtocol.ROOM) - 1);
        int entries = Math.min(reached - first + 1, MAX_ENTRIES);
        long wanted = Math.min(end, positions[first + entries]) - position;
        return (int) Math.min(wanted, PackedProtocol.ROOM - Description.sizeOf(entries));
    }

    @Override
    public int descriptionLimit(long position, int part) {
        return Description.sizeOf(indexOf(position + part - 1) - indexOf(position) + 1);
    }

    @Override
    public int describe(long position, int part, long to) {
        int entries = 0;
        long runStart = 0;
        long runLength = 0;
        long done = 0;
        for (int i = indexOf(position); done < part; i++) {
            long within = position + done - positions[i];
            long length = Math.min(lengthOf(i) - within, part - done);
            long start = addresses[i] + within - lowest;
            if (entries == 0 || start != runStart + runLength) {
                entries++;
                runStart = start;
                runLength = 0;
            }
            runLength += length;
            Description.writeEntry(to, entries - 1, runStart, runLength);
            done += length;
        }
        return Description.finishList(to, lowest, entries);
    }

    private void move(int i, long within, long length, @Nullable Object base, long other, boolean out) {
        Span memory = memories[i];
        long here = memory.start() + offsets[i] + within;
        if (out) {
            Copies.one(memory.base(), here, base, other, length);
        } else {
            Copies.one(base, other, memory.base(), here, length);
        }
        Reference.reachabilityFence(memory);
    }

    private long lengthOf(int i) {
        return positions[i + 1] - positions[i];
    }

    private int indexOf(long position) {
        int found = Arrays.binarySearch(positions, position);
        return found >= 0 ? found : -found - 2;
    }

    /** Appends the builder's large pieces, or its small ones, at {@code next}, and returns the index after them. */
    private int take(Builder from, int next, boolean large) {
        int to = next;
        for (int i = 0; i < from.count; i++) {
            if ((from.lengths[i] >= LARGE) == large) {
                addresses[to] = from.addresses[i];
                memories[to] = from.memories[i];
                offsets[to] = from.offsets[i];
                positions[to + 1] = positions[to] + from.lengths[i];
                to++;
            }
        }
        return to;
    }

    private Use[] findUses() {
        List<Use> found = new ArrayList<>();
        for (int i = 0; i < memories.length; ) {
            int first = i;
            long low = offsets[i];
            long high = low;
            for (; i < memories.length && memories[i] == memories[first]; i++) {
                low = Math.min(low, offsets[i]);
                high = Math.max(high, offsets[i] + lengthOf(i));
            }
            found.add(new Use(memories[first], low, high - low, positions[i] - positions[first]));
        }
        return found.toArray(Use[]::new);
    }
}
