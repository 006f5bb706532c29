package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Sends a payload of any size to one rank, in as many frames as it needs and as room appears. Each frame is a head,
 * which a protocol writes, and the next part of the payload. An empty payload is one frame. Used under the router's
 * lock.
 */
public abstract class FragmentSender implements PendingSend {
    /** The most bytes in one part. It is a multiple of every element's size, and leaves 128 bytes for a head. */
    public static final int MAX_PART = Conduit.FULL_PART;

    /** What {@link #sendPart} returns if nothing can go now. */
    protected static final long NO_ROOM = -1;

    protected final FrameRouter router;
    private int rank;
    private final Lane lane;
    private final long nbytes;
    private Span source;

    /** Where in the source the payload's first byte is, or would be if the source is a copy of the unsent end. */
    private long offset;

    private Span copy = Span.EMPTY;
    private long sent;
    private boolean allSent;

    /** How many of the bytes sent the conduit is still reading in place. */
    private long lent;

    private long serial;

    protected FragmentSender(FrameRouter router, int rank, Lane lane, Span source, long offset, long nbytes) {
        this.router = router;
        this.rank = rank;
        this.lane = lane;
        this.source = source;
        this.offset = offset;
        this.nbytes = nbytes;
    }

    /** Returns the length of each frame's head, which is a multiple of 8. */
    protected abstract int headLength();

    /** Writes the head for the part at {@code position}, which {@code length} bytes follow. The commit is next. */
    protected abstract void writeHead(long frame, long position, int length);

    /** Runs when all has been sent and the source is read no more. */
    protected void onSent() {
        dropCopy(true);
    }

    @Override
    public final int rank() {
        return rank;
    }

    @Override
    public final Lane lane() {
        return lane;
    }

    @Override
    public long copiedBytes() {
        return copy.size();
    }

    @Override
    public boolean send() {
        boolean last = false;
        try {
            for (long part; !allSent && (part = sendPart(sent)) != NO_ROOM; ) {
                sent += part;
                last = sent == nbytes;
                allSent = last;
            }
        } finally {
            // What a fast link has delivered by now is never copied.
            router.endLoans();
            Reference.reachabilityFence(source);
        }
        boolean done = allSent;
        if (last && lent == 0) {
            onSent();
        }
        return done;
    }

    /** Does nothing, since a bare message has no completion to fail. */
    @Override
    public void fail(GexException cause) {
        dropCopy(lent == 0);
    }

    /** Returns the size of the payload. */
    public final long nbytes() {
        return nbytes;
    }

    public final long unsent() {
        return nbytes - sent;
    }

    public final boolean hasBegun() {
        return sent > 0 || allSent;
    }

    /** Returns the length of the next frame. */
    public int nextLength() {
        return headLength() + partAt(sent);
    }

    /** Notes that the conduit has finished with some of the bytes that were {@linkplain #lend lent} to it. */
    public final void sourceFreed(long length) {
        lent -= length;
        if (allSent && lent == 0) {
            onSent();
        }
    }

    /** Goes on from a copy of what has not been sent, so that the source is free. It must not be queued yet. */
    public final void copySource() {
        Span buffer = router.buffers().take(unsent());
        copyUnsent(buffer);
        useCopy(buffer);
    }

    /** Sends the part at {@code position}, and returns its size or {@link #NO_ROOM}. */
    protected long sendPart(long position) {
        int part = partAt(position);
        return sendFrame(position, source, offset + position, part) ? part : NO_ROOM;
    }

    /** Sends a head and {@code length} bytes of {@code data} as one frame, unless there is no room. */
    protected final boolean sendFrame(long position, Span data, long from, int length) {
        int head = headLength();
        long frame = router.tryClaim(rank, lane, head + length);
        if (frame == Conduit.FULL) {
            return false;
        }
        if (length >= Conduit.LONG_PART && data == source && !router.isNeighbour(rank)) {
            Objects.checkFromIndexSize(from, /* size= */ length, /* length= */ data.size());
            writeHead(frame, position, length);
            router.commit(frame, head, data.base(), data.start() + from, length);
            return true;
        }
        // The head goes last, because a neighbour is polling its cache line and would take it back meanwhile.
        data.copyToAddress(from, frame + head, length);
        writeHead(frame, position, length);
        router.commit(head + length);
        return true;
    }

    /** Writes the {@link Reassembler#HEADER} bytes by which the target puts the parts together. */
    protected final void writeFragmentHeader(long address, long position) {
        if (position == 0) {
            serial = router.nextSerial();
        }
        Raw.putLong(address + Reassembler.TOTAL, nbytes);
        Raw.putLong(address + Reassembler.SERIAL, serial);
        Raw.putLong(address + Reassembler.POSITION, position);
    }

    protected int partAt(long position) {
        return (int) Math.min(MAX_PART, nbytes - position);
    }

    protected final Span source() {
        return source;
    }

    /** Returns where in {@link #source} a byte of the payload is. */
    protected final long offsetOf(long position) {
        return offset + position;
    }

    /** Takes the rest from other memory, in which the payload begins at {@code start}. */
    protected final void readFrom(Span other, long start) {
        source = other;
        offset = start;
    }

    /** Notes that the conduit reads so many bytes in place, until it reports {@link #sourceFreed}. */
    protected final void lend(long length) {
        lent += length;
    }

    /** Fills a buffer with the last bytes of the payload. Needs no lock. */
    protected void copyUnsent(Span buffer) {
        source.copyTo(offsetOf(nbytes - buffer.size()), buffer, 0, buffer.size());
    }

    /** Starts again from the beginning, for another rank. */
    void restart(int target) {
        rank = target;
        sent = 0;
        allSent = false;
    }

    final boolean isAllSent() {
        return allSent;
    }

    final boolean isLent() {
        return lent != 0;
    }

    final void useCopy(Span buffer) {
        copy = buffer;
        readFrom(buffer, buffer.size() - nbytes);
    }

    /** Lets go of any copy, and returns its size. One that a conduit may still be reading is not {@code reusable}. */
    final long dropCopy(boolean reusable) {
        long size = copy.size();
        if (size > 0) {
            if (reusable) {
                router.buffers().give(copy);
            }
            copy = Span.EMPTY;
        }
        return size;
    }
}
