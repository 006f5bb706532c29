package dev.gex.internal.am;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.PendingSend;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/**
 * A Long for a segment that is not mapped. Each piece repeats the header and arguments, so the target runs the handler
 * from whichever comes last. Unlike a put followed by a message, this needs no answer and so suits a reply too.
 */
final class FragmentedLong implements PendingSend {
    private final FrameRouter router;
    private final int rank;
    private final Lane lane;
    private final Head head;
    private final long nbytes;
    private final long destination;
    private Span source;

    /** Where in the source the payload's first byte is, or would be once the sent part has been cut off. */
    private long offset;

    private long transfer;
    private long sent;
    private long copied;

    /** What {@link AmFrame#write} puts at the start of each piece. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and the array is a private copy.
    record Head(long header, long packed, int @Nullable [] args) {}

    FragmentedLong(
            FrameRouter router,
            int rank,
            Lane lane,
            Head head,
            Span source,
            long offset,
            long nbytes,
            long destination) {
        this.router = router;
        this.rank = rank;
        this.lane = lane;
        this.head = head;
        this.source = source;
        this.offset = offset;
        this.nbytes = nbytes;
        this.destination = destination;
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public Lane lane() {
        return lane;
    }

    @Override
    public boolean send() {
        if (sent == 0) {
            transfer = router.nextSerial();
        }
        while (sent < nbytes) {
            int piece = nextPiece();
            int length = nextLength();
            long frame = router.tryClaim(rank, lane, length);
            if (frame == Conduit.FULL) {
                return false;
            }
            long tail = AmFrame.write(frame, head.header(), head.packed(), head.args());
            Raw.putLong(tail + AmFrame.DESTINATION, destination);
            Raw.putLong(tail + AmFrame.SIZE, nbytes);
            Raw.putLong(tail + AmFrame.TRANSFER, transfer);
            Raw.putLong(tail + AmFrame.OFFSET, sent);
            source.copyToAddress(offset + sent, tail + AmFrame.PIECE, piece);
            if (sent + piece == nbytes) {
                router.counters().countSent(rank, SendCounters.Kind.LONG, nbytes);
            }
            router.commit(length);
            sent += piece;
        }
        releaseCopy();
        return true;
    }

    @Override
    public long copiedBytes() {
        return copied;
    }

    boolean hasBegun() {
        return sent > 0;
    }

    long unsent() {
        return nbytes - sent;
    }

    /** Returns the length of the next frame. */
    int nextLength() {
        return AmFrame.tail(AmFrame.argCount(head.header())) + AmFrame.PIECE + nextPiece();
    }

    /** Goes on from a copy of what is left, so that it can be queued. Returns this. */
    FragmentedLong withCopiedSource() {
        copied = unsent();
        source = router.buffers().copyOf(source, offset + sent, copied);
        offset = -sent;
        return this;
    }

    @Override
    public void fail(GexException cause) {
        // A message has no completion to fail.
        releaseCopy();
    }

    private void releaseCopy() {
        if (copied > 0) {
            router.buffers().give(source);
        }
    }

    private int nextPiece() {
        return (int) Math.min(AmFrame.MAX_PAYLOAD, unsent());
    }
}
