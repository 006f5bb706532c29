package dev.gex.internal.wire;

import java.util.Arrays;

/** Bytes of calls or batches, counted by their depth. Most ledgers have one depth at a time, and change at the deep end. */
public final class DepthLedger {
    private static final long[] NONE = {};

    /** Pairs of a depth and its bytes, shallowest first. */
    private long[] entries = NONE;

    private int length;
    private long total;

    public long total() {
        return total;
    }

    /** Counts bytes at a depth, or with a negative number takes them off. */
    public void add(long depth, long nbytes) {
        total += nbytes;
        int at = length;
        while (at > 0 && entries[at - 2] > depth) {
            at -= 2;
        }
        if (at == 0 || entries[at - 2] != depth) {
            if (length == entries.length) {
                entries = Arrays.copyOf(entries, 2 * length + 2);
            }
            System.arraycopy(entries, at, entries, at + 2, length - at);
            entries[at] = depth;
            entries[at + 1] = nbytes;
            length += 2;
        } else if ((entries[at - 1] += nbytes) == 0) {
            System.arraycopy(entries, at, entries, at - 2, length - at);
            length -= 2;
        }
    }

    /** Says whether the entries at a depth or deeper have at least so many bytes. */
    public boolean reaches(long depth, long nbytes) {
        long sum = 0;
        for (int at = length; at > 0 && entries[at - 2] >= depth && sum < nbytes; at -= 2) {
            sum += entries[at - 1];
        }
        return sum >= nbytes;
    }

    /** Empties the ledger, and returns its pairs of a depth and a number of bytes. */
    public long[] drain() {
        long[] all = Arrays.copyOf(entries, length);
        length = 0;
        total = 0;
        return all;
    }
}
