package dev.gex.contract;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The connected ends of a conduit for a few ranks, which one thread drives, and a record of the frames on their way.
 */
@SuppressWarnings("ByteBufferBackingArray") // Its buffers are whole arrays.
final class Ends implements AutoCloseable {
    private static final int POLLS_WHILE_FULL = 200;

    /** The most frames that may queue for one rank and lane. At the longest length, that is 128 MiB. */
    private static final int MAX_QUEUED = 2048;
    /** The most frames of the shortest length that may queue behind those. */
    private static final int MAX_QUEUED_SHORT = 1 << 18;

    final List<FrameTransport> transports = new ArrayList<>();

    /** The links that have been given up, as "rank:peer". */
    final Set<String> unreachable = ConcurrentHashMap.newKeySet();

    final Duration patience;

    /** Says which frames their target refuses. */
    Predicate<Frame> refused = frame -> false;

    private final Map<Long, Frame> travelling = new HashMap<>();
    private long lastId;

    /** A frame starts with its id, which seeds the rest of its bytes. */
    record Frame(long id, int source, int target, int lane, int length) {
        ByteBuffer bytes() {
            byte[] bytes = new byte[length];
            new SplittableRandom(id).nextBytes(bytes);
            return ByteBuffer.wrap(bytes).putLong(0, id);
        }
    }

    Ends(ConduitPlugin plugin, int size, Duration patience) throws IOException {
        this.patience = patience;
        for (int rank = 0; rank < size; rank++) {
            transports.add(plugin.open(new TestContext(plugin, rank, size, unreachable)));
        }
        List<byte[]> addresses =
                transports.stream().map(FrameTransport::address).toList();
        transports.forEach(transport -> transport.connect(addresses));
    }

    /** Sends a frame if there is room, and then overwrites the buffer. */
    boolean trySend(int source, int target, int lane, int length) {
        if (!transports.get(source).hasRoom(target, lane, length)) {
            return false;
        }
        Frame frame = new Frame(++lastId, source, target, lane, length);
        ByteBuffer bytes = frame.bytes();
        travelling.put(frame.id(), frame);
        transports.get(source).send(target, lane, bytes);
        Arrays.fill(bytes.array(), (byte) -1);
        return true;
    }

    void send(int source, int target, int lane, int length) {
        pollUntil("a lane whose frames are accepted must get room again", () -> trySend(source, target, lane, length));
    }

    /** Fills a lane that is refused, until it has room for no frame. Some transports treat short frames apart. */
    void fill(int source, int target, int lane) {
        trySend(source, target, lane, Long.BYTES);
        fillWith(source, target, lane, FrameTransport.MAX_FRAME, MAX_QUEUED);
        fillWith(source, target, lane, Long.BYTES, MAX_QUEUED_SHORT);
    }

    /**
     * Sends until there has been no room for many polls. Room that comes late, as when a socket's buffer grows, goes to
     * long frames.
     */
    private void fillWith(int source, int target, int lane, int length, int limit) {
        String rule = "lane %d must run out of room for frames of %d bytes while its target accepts nothing"
                .formatted(lane, length);
        for (int sent = 0, full = 0; full < POLLS_WHILE_FULL; ) {
            if (trySend(source, target, lane, FrameTransport.MAX_FRAME) || trySend(source, target, lane, length)) {
                assertTrue(++sent < limit, rule);
                full = 0;
            } else {
                full++;
                poll(source);
                poll(target);
            }
        }
    }

    boolean hasArrived(Predicate<Frame> which) {
        return travelling.values().stream().noneMatch(which);
    }

    /** Polls all ends until a condition holds, and fails with the rule if it never does. */
    void pollUntil(String rule, BooleanSupplier condition) {
        pollOthersUntil(-1, rule, condition);
    }

    void pollOthersUntil(int sleeper, String rule, BooleanSupplier condition) {
        for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
            assertTrue(
                    System.nanoTime() - start < patience.toNanos()
                            && !Thread.currentThread().isInterrupted(),
                    rule);
            IntStream.range(0, transports.size())
                    .filter(rank -> rank != sleeper)
                    .forEach(this::poll);
            // The sleeper's thread may need this core.
            LockSupport.parkNanos(sleeper < 0 ? 0 : 50_000);
        }
    }

    boolean poll(int rank) {
        return transports.get(rank).poll((source, lane, bytes) -> {
            Frame frame =
                    travelling.get(bytes.duplicate().order(ByteOrder.BIG_ENDIAN).getLong());
            assertEquals(
                    frame,
                    new Frame(frame == null ? 0 : frame.id(), source, rank, lane, bytes.remaining()),
                    "a frame must arrive once, with the source, lane and length that it was sent with");
            if (refused.test(Objects.requireNonNull(frame))) {
                return false;
            }
            assertEquals(frame.bytes(), bytes, "a frame must keep its bytes, although the sender reuses its buffer");
            travelling.remove(frame.id());
            return true;
        });
    }

    @Override
    public void close() {
        transports.forEach(FrameTransport::close);
    }

    private record TestContext(ConduitPlugin plugin, int rank, int size, Set<String> lost)
            implements ConduitPlugin.Context {
        @Override
        public long key() {
            return 0x1234_5678_9abcL;
        }

        @Override
        public InetAddress localAddress() {
            return InetAddress.getLoopbackAddress();
        }

        @Override
        public Duration peerTimeout() {
            return Duration.ofSeconds(5);
        }

        @Override
        public String setting(String key) {
            return Objects.requireNonNull(plugin.settings().get(key), () -> key + " is not declared");
        }

        @Override
        public void unreachable(int peer, String reason) {
            lost.add(rank + ":" + peer);
        }
    }
}
