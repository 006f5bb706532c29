package dev.gex.internal.vis;

import dev.gex.internal.memory.Span;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A growable list of non-empty pieces, each with its remote address and its local memory and offset. Parallel arrays
 * avoid an object for each piece.
 */
public final class PieceList {
    private long[] addresses;
    private long[] offsets;

    /** The total length of the pieces before each piece, followed by that of all. */
    private long[] positions;

    /** Null while every piece lies in {@link #onlyMemory}, as is usual. */
    private Span @Nullable [] memories;

    private Span onlyMemory = Span.EMPTY;
    private int count;

    public PieceList(int capacity) {
        addresses = new long[capacity];
        offsets = new long[capacity];
        positions = new long[capacity + 1];
    }

    /** Returns a list of one piece, at the origin of both ends. */
    public static PieceList of(long length) {
        PieceList list = new PieceList(1);
        list.add(0, Span.EMPTY, 0, length);
        return list;
    }

    /**
     * Adds a piece unless it is empty, or extends the last one if the two are contiguous at both ends.
     *
     * @throws ArithmeticException if the list's length overflows
     */
    public void add(long address, Span memory, long offset, long length) {
        int last = count - 1;
        if (count > 0
                && address == addresses[last] + length(last)
                && offset == offsets[last] + length(last)
                && memory == memory(last)) {
            positions[count] = Math.addExact(positions[count], length);
        } else if (length > 0) {
            append(address, memory, offset, length);
        }
    }

    /** Returns the same pieces, with those shorter than {@code limit} before the others. */
    PieceList shortFirst(long limit) {
        PieceList sorted = new PieceList(count);
        for (boolean wantShort : new boolean[] {true, false}) {
            for (int i = 0; i < count; i++) {
                if ((length(i) < limit) == wantShort) {
                    sorted.append(addresses[i], memory(i), offsets[i], length(i));
                }
            }
        }
        return sorted;
    }

    int count() {
        return count;
    }

    long nbytes() {
        return positions[count];
    }

    long address(int i) {
        return addresses[i];
    }

    Span memory(int i) {
        return memories == null ? onlyMemory : memories[i];
    }

    boolean hasManyMemories() {
        return memories != null;
    }

    long offset(int i) {
        return offsets[i];
    }

    long position(int i) {
        return positions[i];
    }

    long length(int i) {
        return positions[i + 1] - positions[i];
    }

    /** Returns the piece that holds one of all their bytes. */
    int indexOf(long position) {
        int found = Arrays.binarySearch(positions, 0, count, position);
        return found >= 0 ? found : -found - 2;
    }

    private void append(long address, Span memory, long offset, long length) {
        if (count == addresses.length) {
            grow();
        }
        if (count == 0) {
            onlyMemory = memory;
        } else if (memories == null && memory != onlyMemory) {
            memories = new Span[addresses.length];
            Arrays.fill(memories, 0, count, onlyMemory);
        }
        if (memories != null) {
            memories[count] = memory;
        }
        addresses[count] = address;
        offsets[count] = offset;
        positions[count + 1] = Math.addExact(positions[count], length);
        count++;
    }

    private void grow() {
        int capacity = Math.addExact(count, count / 2 + 1);
        addresses = Arrays.copyOf(addresses, capacity);
        offsets = Arrays.copyOf(offsets, capacity);
        positions = Arrays.copyOf(positions, capacity + 1);
        if (memories != null) {
            memories = Arrays.copyOf(memories, capacity);
        }
    }
}
