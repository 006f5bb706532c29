package dev.gex.internal.shm;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.agrona.BitUtil;

/**
 * The buffers of one inbox and lane, which take the frames that are too long for a ring. All neighbours share them.
 *
 * <pre>
 *   0    a state for each buffer: free, being filled by a neighbour, sent, or reserved for a neighbour
 *   64   a bit for each neighbour that has found none
 *   …    the buffers
 * </pre>
 *
 * <p>The owner reserves each buffer that it frees for the next neighbour in turn that has found none, so that one which
 * spins cannot keep out one which sleeps. That neighbour may never come back. So one buffer always stays open to all,
 * and a reservation lapses.
 */
final class FrameBuffers {
    static final int MOST = 8;
    static final int NONE = -1;

    private static final int WANTED = 64;

    // A state of i + 1 means that neighbour i is filling the buffer, and -i - 2 that it is reserved for that neighbour.
    private static final int FREE = 0;
    private static final int SENT = -1;

    /** A reservation lapses once this many other frames have passed, which is longer than a neighbour takes to wake. */
    private static final int RESERVATION_FRAMES = 256;

    private final long states;
    private final long first;
    private final int count;
    private final int members;

    // Only the owner uses these.
    private final long[] reservedAt;
    private long released;
    private int lastServed;

    FrameBuffers(long address, int count, int members) {
        this.states = address;
        this.first = address + footprint(0, members);
        this.count = count;
        this.members = members;
        this.reservedAt = new long[count];
    }

    static long footprint(int count, int members) {
        return BitUtil.align(WANTED + Bitmap.bytes(members), 128) + (long) count * Conduit.MAX_FRAME;
    }

    /** The number is checked because a view of a payload, kept past its handler, can still write to a ring. */
    long address(int buffer) {
        return first + (long) Objects.checkIndex(buffer, count) * Conduit.MAX_FRAME;
    }

    /**
     * For a neighbour: returns a buffer that it could take, or else joins the waiting list and returns {@link #NONE}.
     */
    int find(int neighbour) {
        int buffer = scan(neighbour);
        if (buffer != NONE) {
            return buffer;
        }
        // The owner frees a buffer and then reads the bits, so it sees this bit or the second scan sees the buffer.
        Bitmap.set(states + WANTED, neighbour);
        return scan(neighbour);
    }

    /** For a neighbour: takes a buffer, or does as {@link #find}. */
    int claim(int neighbour) {
        for (int buffer; (buffer = find(neighbour)) != NONE; ) {
            int seen = Raw.getIntAcquire(state(buffer));
            if ((seen == FREE || seen == reservedFor(neighbour))
                    && Raw.compareAndExchangeInt(state(buffer), seen, neighbour + 1) == seen) {
                // Another thread of this rank that still waits hears when this frame has been read, and asks again.
                Bitmap.clear(states + WANTED, neighbour);
                return buffer;
            }
        }
        return NONE;
    }

    /** For a neighbour: marks a buffer as the owner's to free. The record that names it publishes this too. */
    void markSent(int buffer) {
        Raw.putInt(state(buffer), SENT);
    }

    /** For a neighbour: gives a buffer back unsent. The owner must then {@link #announceFree}. */
    void abandon(int buffer, int neighbour) {
        // Another thread of the same rank may wait, and will not hear of this frame.
        Bitmap.set(states + WANTED, neighbour);
        Raw.putIntRelease(state(buffer), FREE);
    }

    /** For the owner: frees a buffer whose frame has been read, and tells the neighbours that may now find one. */
    void release(int buffer, IntConsumer tell) {
        int next = Bitmap.nextInRound(states + WANTED, members, lastServed + 1);
        released++;
        if (countReservations() < count - 1 && next >= 0) {
            Bitmap.clear(states + WANTED, next);
            lastServed = next;
            reservedAt[buffer] = released;
            Raw.putIntVolatile(null, state(buffer), reservedFor(next));
            tell.accept(next);
        } else {
            Raw.putIntVolatile(null, state(buffer), FREE);
        }
        announceFree(tell);
    }

    /** For the owner: tells every waiting neighbour if a buffer is free. */
    void announceFree(IntConsumer tell) {
        int next = Bitmap.next(states + WANTED, members, 0);
        if (next >= 0 && scan(members) != NONE) {
            for (; next >= 0; next = Bitmap.next(states + WANTED, members, next + 1)) {
                tell.accept(next);
            }
        }
    }

    /** For the owner: frees what a neighbour that has died was filling, or had reserved. */
    void forget(int neighbour, IntConsumer tell) {
        Bitmap.clear(states + WANTED, neighbour);
        for (int buffer = 0; buffer < count; buffer++) {
            Raw.compareAndExchangeInt(state(buffer), neighbour + 1, FREE);
            Raw.compareAndExchangeInt(state(buffer), reservedFor(neighbour), FREE);
        }
        announceFree(tell);
    }

    /** Counts the reservations that stand, and frees the buffers of those that have lapsed. */
    private int countReservations() {
        int standing = 0;
        for (int buffer = 0; buffer < count; buffer++) {
            int seen = Raw.getIntAcquire(state(buffer));
            if (seen < SENT && released - reservedAt[buffer] > RESERVATION_FRAMES) {
                Raw.compareAndExchangeInt(state(buffer), seen, FREE);
            } else if (seen < SENT) {
                standing++;
            }
        }
        return standing;
    }

    /** Returns the buffer that is reserved for a neighbour, or else a free one. */
    private int scan(int neighbour) {
        int found = NONE;
        for (int buffer = count - 1; buffer >= 0; buffer--) {
            int seen = Raw.getIntAcquire(state(buffer));
            if (seen == reservedFor(neighbour)) {
                return buffer;
            }
            found = seen == FREE ? buffer : found;
        }
        return found;
    }

    private long state(int buffer) {
        return states + (long) Integer.BYTES * buffer;
    }

    private static int reservedFor(int neighbour) {
        return -neighbour - 2;
    }
}
