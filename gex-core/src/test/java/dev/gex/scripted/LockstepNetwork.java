package dev.gex.scripted;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.ReceivedBatch;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A scripted network that moves in steps, for counting. The frames that are sent during one step arrive in the next. One
 * thread drives all the ranks, so a job can have a thousand and its counts are the same in every run.
 */
public final class LockstepNetwork {
    private final End[] ends;
    private final Queue<Runnable> travelling = new ConcurrentLinkedQueue<>();

    /** What an operation took: its steps, and the most bytes that one rank sent and received. */
    public record Cost(int steps, long bytes) {}

    private record Batch(int source, Memory owner) implements ReceivedBatch {
        @Override
        public long address() {
            return owner.address();
        }

        @Override
        public int length() {
            return (int) owner.size();
        }
    }

    public LockstepNetwork(int ranks) {
        ends = new End[ranks];
    }

    /** Starts a job, and hands all its clients to {@code driver}. */
    public void run(Consumer<List<Client>> driver) {
        Client[] clients = new Client[ends.length];
        CyclicBarrier started = new CyclicBarrier(ends.length, () -> driver.accept(List.of(clients)));
        ScriptedProvider.NETWORK.set(context -> ends[context.rank()] = new End(context.rank()));
        try {
            Gex.builder()
                    .set("use.shm", "no")
                    .set("queue.size", "1")
                    .conduit(ScriptedProvider.NAME)
                    .run(ends.length, client -> {
                        clients[client.world().rank()] = client;
                        try {
                            started.await();
                        } catch (BrokenBarrierException driverThrew) {
                            return;
                        }
                    });
        } finally {
            ScriptedProvider.NETWORK.remove();
        }
    }

    /** Starts an operation on every rank, and takes steps until it is complete on all. */
    public Cost measure(List<Client> clients, Function<Client, Event> operation) {
        Arrays.stream(ends).forEach(end -> end.bytes.set(0));
        Event[] events = clients.stream().map(operation).toArray(Event[]::new);
        int steps = 0;
        for (; !travelling.isEmpty(); steps++) {
            for (Runnable arrival; (arrival = travelling.poll()) != null; ) {
                arrival.run();
            }
            for (End end : ends) {
                while (!end.requests.isEmpty()) {
                    clients.get(end.rank).poll();
                }
            }
        }
        if (!Event.testAll(events)) {
            throw new AssertionError("nothing is on its way, but the operation is not complete");
        }
        return new Cost(
                steps,
                Arrays.stream(ends).mapToLong(end -> end.bytes.get()).max().orElseThrow());
    }

    /** It carries only requests, which are all that collectives send. */
    private final class End implements NetworkConduit {
        final int rank;
        final Queue<ReceivedBatch> requests = new ConcurrentLinkedQueue<>();
        final AtomicLong bytes = new AtomicLong();
        final Semaphore wakeUps = new Semaphore(0);
        Memory claimed;
        int target;

        End(int rank) {
            this.rank = rank;
        }

        @Override
        public long claim(int to, Lane lane, int length) {
            target = to;
            claimed = Memory.allocate(FrameBatch.spaceFor(length));
            return FrameBatch.next(claimed.address(), 0);
        }

        @Override
        public void commit(int length) {
            Batch batch = new Batch(rank, claimed.slice(0, FrameBatch.add(claimed.address(), 0, length)));
            End to = ends[target];
            bytes.addAndGet(length);
            to.bytes.addAndGet(length);
            travelling.add(() -> to.requests.add(batch));
        }

        @Override
        public ReceivedBatch take(Lane lane) {
            return lane == Lane.REQUEST ? requests.poll() : null;
        }

        @Override
        public void await(long nanos) {
            wakeUps.acquireUninterruptibly();
        }

        @Override
        public void wake() {
            wakeUps.release();
        }

        @Override
        public long prepareToWait() {
            return Long.MAX_VALUE;
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public void connect(List<byte[]> addresses) {}

        @Override
        public void abandon() {}

        @Override
        public int receive() {
            return 0;
        }

        @Override
        public void release(ReceivedBatch batch) {}

        @Override
        public int flush(boolean all) {
            return 0;
        }

        @Override
        public boolean isFlushed() {
            return true;
        }

        @Override
        public void close() {}
    }
}
