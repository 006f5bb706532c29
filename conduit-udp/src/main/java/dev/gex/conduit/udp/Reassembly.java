package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Landing;
import dev.gex.spi.Lane;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** Puts one peer's fragments back together into batches. */
final class Reassembly {
    private final BatchPool buffers;
    private final StagingBuffer arrivals;
    private final UdpCounters counters;

    /** The batches that lack fragments, by the number of their first. */
    private final Int2ObjectHashMap<Batch> partial = new Int2ObjectHashMap<>();

    Reassembly(BatchPool buffers, StagingBuffer arrivals, UdpCounters counters) {
        this.buffers = buffers;
        this.arrivals = arrivals;
        this.counters = counters;
    }

    /**
     * Stores the fragments of a valid datagram in the staging buffer. It is told how many of them are new.
     *
     * @return its batch, which is whole if nothing is outstanding, or null if the datagram was dropped
     */
    @Nullable
    Batch add(long header, int fresh, Lane lane, Credit credit) {
        int batchLength = DatagramHeader.unsigned(header + DatagramHeader.BATCH_LENGTH);
        if (DatagramHeader.length(header) == batchLength && fresh == DatagramHeader.fragments(header)) {
            return whole(header + DatagramHeader.SIZE, batchLength, lane, credit);
        }
        int stride = DatagramHeader.unsigned(header + DatagramHeader.STRIDE);
        int index = DatagramHeader.unsigned(header + DatagramHeader.INDEX);
        int first = Raw.getInt(header + DatagramHeader.SEQUENCE) - index;
        Batch batch = partial.get(first);
        if (batch == null) {
            if (!credit.tryStore(batchLength)) {
                counters.overrun.increment();
                return null;
            }
            batch = buffers.take(batchLength);
            batch.length = batchLength;
            batch.sentLength = batchLength;
            batch.lane = lane;
            batch.splitIntoFragments(stride);
            partial.put(first, batch);
        } else if (batch.length != batchLength || batch.stride != stride || batch.lane != lane) {
            counters.malformed.increment();
            return null;
        }
        Raw.copy(
                null,
                header + DatagramHeader.SIZE,
                null,
                batch.start + (long) index * stride,
                DatagramHeader.length(header));
        batch.outstanding -= fresh;
        if (batch.outstanding == 0) {
            partial.remove(first);
        }
        return batch;
    }

    private @Nullable Batch whole(long body, int length, Lane lane, Credit credit) {
        if (!FrameBatch.isWellFormed(body, length)) {
            counters.malformed.increment();
            return null;
        }
        if (!credit.tryStore(length)) {
            counters.overrun.increment();
            return null;
        }
        Batch batch = arrivals.extract(body, arrivals.holdsHeadOnly ? FrameBatch.add(body, 0, Landing.HEAD) : length);
        batch.sentLength = length;
        batch.lane = lane;
        batch.stride = length;
        batch.outstanding = 0;
        return batch;
    }
}
