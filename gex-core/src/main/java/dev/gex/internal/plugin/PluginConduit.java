package dev.gex.internal.plugin;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.plugin.FrameTransport;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.ReceivedBatch;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a plug-in's transport as a conduit. Frames are copied both ways, so that a faulty plug-in cannot crash the JVM. */
@SuppressWarnings("EnumOrdinal") // A plug-in knows a lane only by its number.
final class PluginConduit implements NetworkConduit {
    /** How many batches from one rank on one lane may be unreleased before its frames are refused. */
    private static final int MAX_UNRELEASED = 4;

    private static final int SPARE_BATCHES = 16;

    /** A plug-in's timers run at least this often. */
    private static final long LONGEST_WAIT_NANOS = 100_000_000;

    /** Room may return without ending a wait, as when a socket's buffer drains. */
    private static final long ROOM_CHECK_NANOS = 2_000_000;

    private final FrameTransport transport;
    private final FrameTransport.Receiver receiver = this::accept;
    private final Memory claimed = Memory.allocate(MAX_FRAME);
    private final ByteBuffer claimedView = claimed.asByteBuffer(0, MAX_FRAME);
    private final List<ArrayDeque<PluginBatch>> arrived = Stream.generate(ArrayDeque<PluginBatch>::new)
            .limit(FrameTransport.LANES)
            .toList();
    private final ArrayDeque<PluginBatch> spares = new ArrayDeque<>();
    private final Map<Integer, Inflow> inflows = new HashMap<>();

    /** By rank and lane, the length of the last frame for which there was no room, until there is. */
    private final Map<Integer, Integer> refusedLengths = new HashMap<>();

    private int claimedRank;
    private int claimedLane;

    /** Whether a frame that was refused would now be accepted. */
    private boolean reopened;

    /** What has come from one rank on one lane. */
    private static final class Inflow {
        /** The batch that frames are being added to, until it is taken. */
        @Nullable
        PluginBatch open;

        int unreleased;
    }

    private static final class PluginBatch implements ReceivedBatch {
        final Memory memory = Memory.allocate(FrameBatch.LONGEST);
        final ByteBuffer view = memory.asByteBuffer(0, FrameBatch.LONGEST);
        int source;
        int lane;
        int used;

        @Override
        public int source() {
            return source;
        }

        @Override
        public long address() {
            return memory.address();
        }

        @Override
        public int length() {
            return used;
        }

        @Override
        public Object owner() {
            return memory;
        }
    }

    PluginConduit(FrameTransport transport) {
        this.transport = transport;
    }

    @Override
    public byte[] address() {
        return transport.address();
    }

    @Override
    public void connect(List<byte[]> addresses) {
        transport.connect(addresses);
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        claimedRank = rank;
        claimedLane = lane.ordinal();
        if (transport.hasRoom(rank, claimedLane, length)) {
            return claimed.address();
        }
        refusedLengths.put(rank * FrameTransport.LANES + claimedLane, length);
        return FULL;
    }

    @Override
    public void commit(int length) {
        transport.send(claimedRank, claimedLane, claimedView.clear().limit(length));
    }

    @Override
    public void abandon() {
        // A claim reserves nothing in the transport.
    }

    @Override
    public int receive() {
        reopened = false;
        boolean work = transport.poll(receiver);
        // A sender that sleeps until there is room is woken only by work, which a plug-in need not count this as.
        work |= !refusedLengths.isEmpty()
                && refusedLengths
                        .entrySet()
                        .removeIf(each -> transport.hasRoom(
                                each.getKey() / FrameTransport.LANES,
                                each.getKey() % FrameTransport.LANES,
                                each.getValue()));
        return work ? 1 : 0;
    }

    @Override
    public @Nullable ReceivedBatch take(Lane lane) {
        PluginBatch batch = arrived.get(lane.ordinal()).poll();
        if (batch != null && inflow(batch.source, batch.lane).open == batch) {
            inflow(batch.source, batch.lane).open = null;
        }
        return batch;
    }

    @Override
    public void release(ReceivedBatch taken) {
        PluginBatch batch = (PluginBatch) taken;
        reopened |= inflow(batch.source, batch.lane).unreleased-- == MAX_UNRELEASED;
        if (spares.size() < SPARE_BATCHES) {
            spares.push(batch);
        }
    }

    @Override
    public int flush(boolean all) {
        return reopened ? 1 : 0;
    }

    @Override
    public boolean isFlushed() {
        return transport.isFlushed();
    }

    @Override
    public long prepareToWait() {
        return reopened ? 0 : refusedLengths.isEmpty() ? LONGEST_WAIT_NANOS : ROOM_CHECK_NANOS;
    }

    @Override
    public void await(long nanos) {
        transport.await(nanos);
    }

    @Override
    public void wake() {
        transport.wake();
    }

    @Override
    public void forget(int rank) {
        refusedLengths.keySet().removeIf(key -> key / FrameTransport.LANES == rank);
        transport.forget(rank);
    }

    @Override
    public void close() {
        transport.close();
    }

    private boolean accept(int source, int lane, ByteBuffer frame) {
        int length = frame.remaining();
        if (length < Long.BYTES || length > MAX_FRAME) {
            throw new GexException("a conduit plug-in has delivered a frame of %d bytes".formatted(length));
        }
        Inflow inflow = inflow(source, Objects.checkIndex(lane, FrameTransport.LANES));
        PluginBatch batch = inflow.open;
        if (batch == null || batch.used + FrameBatch.spaceFor(length) > FrameBatch.LONGEST) {
            if (inflow.unreleased == MAX_UNRELEASED) {
                return false;
            }
            batch = spares.isEmpty() ? new PluginBatch() : spares.pop();
            batch.source = source;
            batch.lane = lane;
            batch.used = 0;
            inflow.open = batch;
            inflow.unreleased++;
            arrived.get(lane).add(batch);
        }
        batch.view.put(batch.used + FrameBatch.PREFIX, frame, frame.position(), length);
        batch.used = FrameBatch.add(batch.address(), batch.used, length);
        return true;
    }

    private Inflow inflow(int source, int lane) {
        return inflows.computeIfAbsent(source * FrameTransport.LANES + lane, unused -> new Inflow());
    }
}
