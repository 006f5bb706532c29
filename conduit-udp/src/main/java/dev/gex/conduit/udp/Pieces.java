package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Puts sealed datagrams together again from the pieces, each within the MTU, in which they travel. A piece is:
 *
 * <pre>
 *    0  the cipher's counter (8 bytes)
 *    8  the source's rank, with the piece's index in the top byte (4)
 *   12  the length of the sealed whole (2), and of each of its pieces but the last (2)
 *   16  its part of the whole
 * </pre>
 *
 * <p>Nothing here is trusted. A forged piece corrupts the datagram that it names, which then fails
 * authentication and counts as lost.
 */
final class Pieces {
    static final int PREFIX = 16;

    private static final int SOURCE = 8;
    private static final int TOTAL = 12;
    private static final int SIZE = 14;
    private static final int INDEX_SHIFT = 24;

    /** No MTU makes a piece shorter than this, so no datagram has more pieces than the index can count. */
    private static final int MIN_SIZE = 256;

    /**
     * With more incomplete datagrams than this, the oldest is dropped, and its sender switches to datagrams of one
     * piece.
     */
    private static final int MAX_OPEN = 32;

    private final Whole single = new Whole();
    private final List<Whole> open = new ArrayList<>();
    private final List<Whole> spare = new ArrayList<>();

    /** One sealed datagram. */
    static final class Whole {
        final byte[] bytes = new byte[Batch.MAX_CAPACITY];
        long counter;
        int source;
        int length;

        private final BitSet arrived = new BitSet();
        private int size;
        private int missing;

        private Whole begin(long piece) {
            counter = Raw.getLong(piece);
            source = sourceOf(piece);
            length = Raw.getChar(piece + TOTAL);
            size = Raw.getChar(piece + SIZE);
            missing = length;
            arrived.clear();
            return this;
        }

        private boolean has(long piece) {
            return counter == Raw.getLong(piece)
                    && source == sourceOf(piece)
                    && length == Raw.getChar(piece + TOTAL)
                    && size == Raw.getChar(piece + SIZE);
        }
    }

    static void writePrefix(long piece, long counter, int source, int index, int total, int size) {
        Raw.putLong(piece, counter);
        Raw.putInt(piece + SOURCE, source | index << INDEX_SHIFT);
        Raw.putChar(piece + TOTAL, (char) total);
        Raw.putChar(piece + SIZE, (char) Math.min(total, size));
    }

    /** Returns the length of the piece at an address, or 0 if there is none within so many bytes. */
    static int lengthAt(long piece, int available) {
        if (available < PREFIX) {
            return 0;
        }
        int total = Raw.getChar(piece + TOTAL);
        int size = Raw.getChar(piece + SIZE);
        int part = Math.min(size, total - indexOf(piece) * size);
        boolean sound = (size == total || (size >= MIN_SIZE && size < total)) && part > 0 && part <= available - PREFIX;
        return sound ? PREFIX + part : 0;
    }

    static int sourceOf(long piece) {
        return Raw.getInt(piece + SOURCE) & ((1 << INDEX_SHIFT) - 1);
    }

    /**
     * Takes a piece that {@link #lengthAt} has found. If that completes a datagram, returns it for
     * use until the next call.
     */
    @Nullable
    Whole add(long piece, int length) {
        int part = length - PREFIX;
        int index = indexOf(piece);
        Whole whole = part == Raw.getChar(piece + TOTAL) ? single.begin(piece) : wholeOf(piece);
        if (whole.arrived.get(index)) {
            return null;
        }
        whole.arrived.set(index);
        Raw.copy(null, piece + PREFIX, whole.bytes, Raw.arrayStart(whole.bytes) + (long) index * whole.size, part);
        whole.missing -= part;
        if (whole.missing > 0) {
            return null;
        }
        if (open.remove(whole)) {
            spare.add(whole);
        }
        return whole;
    }

    private Whole wholeOf(long piece) {
        for (int i = open.size() - 1; i >= 0; i--) {
            if (open.get(i).has(piece)) {
                return open.get(i);
            }
        }
        Whole whole = !spare.isEmpty()
                ? spare.remove(spare.size() - 1)
                : open.size() < MAX_OPEN ? new Whole() : open.remove(0);
        open.add(whole.begin(piece));
        return whole;
    }

    private static int indexOf(long piece) {
        return Raw.getInt(piece + SOURCE) >>> INDEX_SHIFT;
    }
}
