package dev.gex.spi;

import dev.gex.internal.memory.Raw;

/**
 * Packs frames into one native buffer, for conduits on which a send costs far more than a copy.
 *
 * <p>A batch starts on an 8-byte boundary. Each frame in it is its length (8 bytes), its bytes, and padding up to the
 * next boundary. The caller keeps the batch's address and how many bytes of it are used.
 */
public final class FrameBatch {
    /** The bytes in front of each frame. */
    public static final int PREFIX = Long.BYTES;

    /** The size of a batch that holds the longest frame. */
    public static final int LONGEST = PREFIX + Conduit.MAX_FRAME;

    private FrameBatch() {}

    /** Returns the bytes that a frame takes up in a batch. */
    public static int spaceFor(int length) {
        return (PREFIX + length + Long.BYTES - 1) & -Long.BYTES;
    }

    /** Returns where to write the next frame. */
    public static long next(long batch, int used) {
        return batch + used + PREFIX;
    }

    /** Adds the frame that was written at {@link #next}, and returns the bytes now used. */
    public static int add(long batch, int used, int length) {
        Raw.putLong(batch + used, length);
        return used + spaceFor(length);
    }

    /** Says whether bytes from the network are whole frames of legal lengths, and so are safe to {@link #deliver}. */
    public static boolean isWellFormed(long batch, int used) {
        int at = 0;
        while (at <= used - PREFIX) {
            long length = Raw.getLong(batch + at);
            if (length < Long.BYTES || length > Conduit.MAX_FRAME) {
                return false;
            }
            at += spaceFor((int) length);
        }
        return at == used;
    }

    /** Hands the sink the frames from {@code offset} on until it pauses, and returns the offset that was reached. */
    public static int deliver(ReceivedBatch batch, int offset, FrameSink sink) {
        int source = batch.source();
        long address = batch.address();
        int used = batch.length();
        Object owner = batch.owner();
        int at = offset;
        while (at < used && !sink.isPaused(source)) {
            int length = (int) Raw.getLong(address + at);
            sink.onFrame(source, next(address, at), length, owner);
            at += spaceFor(length);
        }
        return at;
    }

    /**
     * Decides when the frames for one peer and lane leave. A lone frame goes at once. Frames that follow it closely are
     * held until the batch is full or their sender has stopped adding to it. Times are in nanoseconds.
     *
     * <p>A sender may never call again, and then the core's background thread has them sent.
     */
    public static final class Pacer {
        /** A few times the cost of a send: frames that come more slowly gain little from sharing one. */
        private static final long BURST_GAP = 20_000;

        private static final long LONGEST_HOLD = 100_000;

        private boolean hasSent;
        private long sentAt;
        private long openedAt;
        private int usedAtLastPoll;

        /** Says whether a frame that finds no batch open should go alone, because none has just gone before it. */
        public boolean isLone(long now) {
            return !hasSent || now - sentAt > BURST_GAP;
        }

        /** Notes that a batch has been opened to hold frames. */
        public void opened(long now) {
            openedAt = now;
            usedAtLastPoll = 0;
        }

        /**
         * Says, once in each poll, whether the open batch should go. It stays while it grows between polls, so that a
         * sender that polls after every frame still fills batches.
         */
        public boolean isDue(int used, long now) {
            boolean grew = used != usedAtLastPoll;
            usedAtLastPoll = used;
            return !grew || now - openedAt > LONGEST_HOLD;
        }

        /** Notes that a batch, or a lone frame, has gone. */
        public void sent(long now) {
            hasSent = true;
            sentAt = now;
        }
    }
}
