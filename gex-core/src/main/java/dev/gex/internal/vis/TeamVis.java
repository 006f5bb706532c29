package dev.gex.internal.vis;

import dev.gex.Memory;
import dev.gex.Vis;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.segment.Targets;
import java.util.Arrays;
import java.util.function.IntFunction;

/**
 * Checks users' descriptions and makes {@link Pieces} of them. Each array element is read once, or the array is copied first,
 * so a thread that changes one meanwhile cannot slip a piece past the checks.
 */
public final class TeamVis implements Vis {
    private static final String STRIDED = "vis strided";
    private static final String VECTOR = "vis vector";
    private static final String INDEXED = "vis indexed";
    private static final long[] NONE = {};

    final ScatteredTransfers transfers;
    final Group group;
    final Targets targets;
    private final ClientState clientState;

    /** An iterator over the remote or the local list of pieces. */
    private final class Side {
        private final String operation;
        private final String side;
        private final long[] starts;

        /** One length for each piece, or a single length for all. */
        private final long[] lengths;

        private int index = -1;
        private long start;
        private long left;
        private long total;

        Side(String operation, String side, long[] starts, long[] lengths) {
            this.operation = operation;
            this.side = side;
            this.starts = starts;
            this.lengths = lengths;
        }

        /** Moves to the next piece that is not empty, and returns whether there is one. */
        boolean next() {
            for (left = 0; left == 0 && index + 1 < starts.length; ) {
                start = starts[++index];
                left = lengths[Math.min(index, lengths.length - 1)];
            }
            if (left < 0) {
                throw misuse(operation, "%s piece %d has the negative length %d".formatted(side, index, left));
            }
            total += left;
            if (total < 0) {
                throw misuse(operation, "the lengths of the %s pieces overflow a long".formatted(side));
            }
            return left > 0;
        }

        void take(long nbytes) {
            start += nbytes;
            left -= nbytes;
        }

        long total() {
            for (boolean more = true; more; ) {
                more = next();
            }
            return total;
        }
    }

    public TeamVis(ScatteredTransfers transfers, Group group, Targets targets) {
        this.transfers = transfers;
        this.clientState = transfers.context.state();
        this.group = group;
        this.targets = targets;
    }

    @Override
    public Plan strided(
            int rank,
            long remoteAddress,
            long[] remoteStrides,
            Memory memory,
            long offset,
            long[] strides,
            long elementSize,
            long... counts) {
        if (elementSize < 0) {
            throw misuse(STRIDED, "the element size %d is negative".formatted(elementSize));
        }
        long[] fixedCounts = elementSize == 0 ? NONE : counts.clone();
        if (elementSize == 0 || isEmpty(fixedCounts)) {
            return plan(rank, new Pieces(new Layout(PieceList.of(0), NONE, NONE, NONE), 0, Span.EMPTY, 0));
        }
        Layout layout = layout(elementSize, fixedCounts, remoteStrides, strides);
        Span span = Span.of(memory);
        // If this sum overflows, the result is outside every Memory, so the check below fails. The same holds for the
        // lowest remote address and the segment check.
        long lowest = offset + layout.local.low();
        if (offset < 0 || !span.holds(lowest, layout.local.extent())) {
            throw outside(STRIDED, "the strides leave the Memory: " + span.describeMiss(lowest, layout.local.extent()));
        }
        return plan(rank, new Pieces(layout, remoteAddress, span, offset));
    }

    @Override
    public Plan vector(
            int rank, long[] remoteAddresses, long[] remoteLengths, Memory memory, long[] offsets, long[] lengths) {
        return vector(rank, remoteAddresses, remoteLengths, i -> memory, offsets, lengths);
    }

    @Override
    public Plan vector(
            int rank, long[] remoteAddresses, long[] remoteLengths, Memory[] memories, long[] offsets, long[] lengths) {
        requireSame(VECTOR, memories.length, "memories", offsets.length, "offsets");
        return vector(rank, remoteAddresses, remoteLengths, i -> memories[i], offsets, lengths);
    }

    @Override
    public Plan indexed(
            int rank, long[] remoteAddresses, long remoteLength, Memory memory, long[] offsets, long length) {
        return indexed(rank, remoteAddresses, remoteLength, i -> memory, offsets, length);
    }

    @Override
    public Plan indexed(
            int rank, long[] remoteAddresses, long remoteLength, Memory[] memories, long[] offsets, long length) {
        requireSame(INDEXED, memories.length, "memories", offsets.length, "offsets");
        return indexed(rank, remoteAddresses, remoteLength, i -> memories[i], offsets, length);
    }

    private Plan vector(
            int rank,
            long[] addresses,
            long[] remoteLengths,
            IntFunction<Memory> memories,
            long[] offsets,
            long[] lengths) {
        requireSame(VECTOR, addresses.length, "remote addresses", remoteLengths.length, "remote lengths");
        requireSame(VECTOR, offsets.length, "offsets", lengths.length, "lengths");
        Side remote = new Side(VECTOR, "remote", addresses, remoteLengths);
        return plan(rank, pair(VECTOR, remote, new Side(VECTOR, "local", offsets, lengths), memories));
    }

    private Plan indexed(
            int rank, long[] addresses, long remoteLength, IntFunction<Memory> memories, long[] offsets, long length) {
        Side remote = new Side(INDEXED, "remote", addresses, new long[] {remoteLength});
        return plan(rank, pair(INDEXED, remote, new Side(INDEXED, "local", offsets, new long[] {length}), memories));
    }

    /** Walks both lists together, and splits the transfer at every piece boundary of either. */
    private Pieces pair(String operation, Side remote, Side local, IntFunction<Memory> memories) {
        PieceList list = new PieceList(Math.max(remote.starts.length, local.starts.length));
        Span span = Span.EMPTY;
        while (remote.left > 0 || remote.next()) {
            if (local.left == 0) {
                if (!local.next()) {
                    break;
                }
                span = Span.of(memories.apply(local.index));
                if (!span.holds(local.start, local.left)) {
                    throw outside(
                            operation,
                            "local piece %d: %s".formatted(local.index, span.describeMiss(local.start, local.left)));
                }
            }
            long nbytes = Math.min(remote.left, local.left);
            list.add(remote.start, span, local.start, nbytes);
            remote.take(nbytes);
            local.take(nbytes);
        }
        long remoteTotal = remote.total();
        long localTotal = local.total();
        if (remoteTotal != localTotal) {
            throw misuse(
                    operation,
                    "the remote pieces have %d bytes in all, but the local ones %d".formatted(remoteTotal, localTotal));
        }
        try {
            return new Pieces(new Layout(list, NONE, NONE, NONE), 0, list.memory(0), 0);
        } catch (ArithmeticException e) {
            throw outside(operation, "the addresses of the remote pieces overflow a long");
        }
    }

    private boolean isEmpty(long[] counts) {
        boolean empty = false;
        for (int d = 0; d < counts.length; d++) {
            if (counts[d] < 0) {
                throw misuse(STRIDED, "dimension %d has the negative count %d".formatted(d, counts[d]));
            }
            empty |= counts[d] == 0;
        }
        return empty;
    }

    private Layout layout(long elementSize, long[] counts, long[] remoteStrides, long[] strides) {
        if (counts.length == 0) {
            return new Layout(PieceList.of(elementSize), NONE, NONE, NONE);
        }
        requireSame(STRIDED, remoteStrides.length, "remote strides", counts.length, "counts");
        requireSame(STRIDED, strides.length, "local strides", counts.length, "counts");
        try {
            return new Layout(PieceList.of(elementSize), counts, remoteStrides.clone(), strides.clone());
        } catch (ArithmeticException e) {
            String problem =
                    "elements of %d bytes with the counts %s, remote strides %s and local strides %s overflow a long";
            throw outside(
                    STRIDED,
                    problem.formatted(
                            elementSize,
                            Arrays.toString(counts),
                            Arrays.toString(remoteStrides),
                            Arrays.toString(strides)));
        }
    }

    private Plan plan(int rank, Pieces pieces) {
        return new TeamPlan(this, rank, pieces, null);
    }

    private void requireSame(String operation, int count, String what, int otherCount, String other) {
        if (count != otherCount) {
            throw misuse(operation, "there are %d %s, but %d %s".formatted(count, what, otherCount, other));
        }
    }

    private IllegalArgumentException misuse(String operation, String problem) {
        return new IllegalArgumentException(clientState.message(operation, problem));
    }

    private IndexOutOfBoundsException outside(String operation, String problem) {
        return new IndexOutOfBoundsException(clientState.message(operation, problem));
    }
}
