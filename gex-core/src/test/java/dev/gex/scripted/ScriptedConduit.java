package dev.gex.scripted;

import dev.gex.Memory;
import dev.gex.scripted.ScriptedLink.Frame;
import dev.gex.scripted.ScriptedNetwork.Step;
import dev.gex.spi.Conduit;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.Failures;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.ReceivedBatch;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * One rank's end of a {@link ScriptedNetwork}. It takes every liberty that {@link Conduit} allows: it moves a batch that
 * is retained, overwrites one that is released, and has no timer that could hide a lost wake-up.
 */
final class ScriptedConduit implements NetworkConduit {
    private static final byte POISON = (byte) 0xdb;

    private final ScriptedNetwork network;
    private final int rank;
    private final Failures failures;
    private final Memory workspace = Memory.allocate(MAX_FRAME);
    private final Map<Lane, Queue<Arrived>> arrivals = new EnumMap<>(Lane.class);
    private final BitSet forgotten = new BitSet();
    private final AtomicBoolean inCall = new AtomicBoolean();
    private Claim claim;
    private boolean woken;
    private boolean closed;

    private record Claim(int target, Lane lane, int length) {}

    private static final class Arrived implements ReceivedBatch {
        final int source;
        final Lane lane;
        Memory memory;
        boolean released;

        Arrived(int source, Lane lane, List<Frame> frames) {
            this.source = source;
            this.lane = lane;
            memory = Memory.allocate(frames.stream()
                    .mapToInt(frame -> FrameBatch.spaceFor(frame.bytes.length))
                    .sum());
            int used = 0;
            for (Frame frame : frames) {
                Memory.of(frame.bytes).copyTo(0, memory, used + (long) FrameBatch.PREFIX, frame.bytes.length);
                used = FrameBatch.add(memory.address(), used, frame.bytes.length);
            }
        }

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
            return (int) memory.size();
        }

        @Override
        public Object owner() {
            return memory;
        }
    }

    ScriptedConduit(ScriptedNetwork network, ConduitContext context) {
        this.network = network;
        this.rank = context.rank();
        this.failures = context.failures();
        for (Lane lane : Lane.values()) {
            arrivals.put(lane, new ArrayDeque<>());
        }
    }

    Failures failures() {
        return failures;
    }

    @Override
    public byte[] address() {
        return new byte[0];
    }

    @Override
    public void connect(List<byte[]> addresses) {}

    @Override
    public long claim(int target, Lane lane, int length) {
        return call(Step.CLAIM, () -> {
            network.require(length >= Long.BYTES && length <= MAX_FRAME, "a frame has 8 to MAX_FRAME bytes");
            network.require(target != rank && !forgotten.get(target), "a frame is for another rank, not forgotten");
            if (!network.link(rank, target).admits(lane)) {
                return FULL;
            }
            claim = new Claim(target, lane, length);
            workspace.fill(0, length, POISON);
            return workspace.address();
        });
    }

    @Override
    public void commit(int length) {
        Claim claimed = endClaim();
        network.require(length >= Long.BYTES && length <= claimed.length(), "a commit is no longer than its claim");
        byte[] bytes = new byte[length];
        workspace.copyTo(0, Memory.of(bytes), 0, length);
        run(() -> network.link(rank, claimed.target()).send(claimed.lane(), bytes));
        network.countFrame();
    }

    @Override
    public void abandon() {
        endClaim();
    }

    @Override
    public int receive() {
        return call(Step.RECEIVE, () -> {
            int work = 0;
            long now = System.nanoTime();
            for (int peer = 0; peer < network.size(); peer++) {
                work += network.link(rank, peer).takeNewsOfRoom() ? 1 : 0;
                for (Lane lane : Lane.values()) {
                    List<Frame> frames = network.link(peer, rank).arrive(lane, now);
                    if (!frames.isEmpty()) {
                        arrivals.get(lane).add(new Arrived(peer, lane, frames));
                        work++;
                    }
                }
            }
            return work;
        });
    }

    @Override
    public ReceivedBatch take(Lane lane) {
        return call(null, arrivals.get(lane)::poll);
    }

    @Override
    public void retain(ReceivedBatch taken) {
        Arrived batch = (Arrived) taken;
        run(() -> {
            Memory old = batch.memory;
            batch.memory = Memory.allocate(old.size());
            old.copyTo(0, batch.memory, 0, old.size());
            old.fill(0, old.size(), POISON);
        });
    }

    @Override
    public void release(ReceivedBatch taken) {
        Arrived batch = (Arrived) taken;
        run(() -> {
            network.require(!batch.released, "a batch is released once");
            batch.released = true;
            batch.memory.fill(0, batch.length(), POISON);
            network.link(batch.source, rank).refund(batch.lane, batch.length());
        });
    }

    @Override
    public int flush(boolean all) {
        return call(Step.FLUSH, () -> 0);
    }

    @Override
    public boolean isFlushed() {
        return call(null, () -> IntStream.range(0, network.size())
                .allMatch(
                        peer -> forgotten.get(peer) || network.link(rank, peer).isFlushed()));
    }

    @Override
    public long prepareToWait() {
        return call(null, this::nanosUntilNews);
    }

    @Override
    public void await(long nanos) {
        long start = System.nanoTime();
        synchronized (network) {
            try {
                for (long left;
                        !woken && (left = Math.min(nanos - (System.nanoTime() - start), nanosUntilNews())) > 0; ) {
                    TimeUnit.NANOSECONDS.timedWait(network, left);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            woken = false;
        }
    }

    @Override
    public void wake() {
        synchronized (network) {
            woken = true;
            network.notifyAll();
        }
    }

    @Override
    public void forget(int peer) {
        run(() -> forgotten.set(peer));
    }

    @Override
    public void close() {
        run(() -> closed = true);
    }

    private long nanosUntilNews() {
        long now = System.nanoTime();
        long least = Long.MAX_VALUE;
        for (int peer = 0; peer < network.size(); peer++) {
            boolean room = network.link(rank, peer).hasNewsOfRoom();
            least = Math.min(least, room ? 0 : network.link(peer, rank).nanosUntilArrival(now));
        }
        return least;
    }

    private Claim endClaim() {
        Claim claimed = claim;
        claim = null;
        network.require(claimed != null, "a commit or an abandon follows a claim");
        return claimed;
    }

    private void run(Runnable action) {
        call(null, () -> {
            action.run();
            return true;
        });
    }

    /** Checks that a call is allowed now, and runs the test's hook for its step, if any, outside the monitor. */
    private <T> T call(Step step, Supplier<T> action) {
        network.require(inCall.compareAndSet(false, true), "one thread at a time calls a conduit");
        try {
            network.require(claim == null, "a claim is committed or abandoned before any other call");
            network.require(!closed, "nothing is called after close");
            network.runHook(rank, step);
            synchronized (network) {
                return action.get();
            }
        } finally {
            inCall.set(false);
        }
    }
}
