package dev.gex.benchmarks;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntConsumer;

/** Programs for two ranks, in which threads of rank 0 send and the main thread of rank 1 answers. */
public final class ThreadProbe {
    /** The thread pool sizes that are measured. Zero stands for the main thread. */
    public static final List<Integer> POOLS = List.of(0, 1, 2, 8);

    private static final int MEDIUMS = 20_000;
    private static final int MEDIUM_BYTES = 4096;
    private static final int WARM_UP = 2;

    /** The distance in longs between two threads' reply counters, so that no two share a cache line. */
    private static final int SPACING = 16;

    private final Client client;
    private final Team world;
    private final ActiveMessages am;
    private final int rounds;
    private long arrived;

    private ThreadProbe(Client client, int rounds) {
        this.client = client;
        this.world = client.world();
        this.am = world.am();
        this.rounds = rounds;
    }

    /** Takes the number of timed rounds, then {@code flood COUNT}, {@code trips COUNT} or {@code crowd COUNT KIND}. */
    public static void main(String[] args) throws InterruptedException {
        try (Client client = Gex.init("THREADS")) {
            ThreadProbe probe = new ThreadProbe(client, Integer.parseInt(args[0]));
            int count = Integer.parseInt(args[2]);
            switch (args[1]) {
                case "flood" -> probe.flood(count);
                case "trips" -> probe.trips(count);
                case "crowd" -> probe.crowd(count, ThreadKind.valueOf(args[3]));
                default -> throw new IllegalArgumentException("there is no probe " + args[1]);
            }
        }
    }

    private void flood(int total) throws InterruptedException {
        int sink = client.endpoint().register(message -> arrived++);
        long[] due = {0};
        eachPool(
                total,
                (thread, share) -> {
                    for (int i = 0; i < share; i++) {
                        am.requestShort(1, sink);
                    }
                },
                () -> {
                    due[0] += total;
                    client.pollUntil(() -> arrived >= due[0]);
                });
    }

    private void trips(int total) throws InterruptedException {
        AtomicLongArray replies = new AtomicLongArray(SPACING * (1 + POOLS.get(POOLS.size() - 1)));
        int pong = client.endpoint()
                .register(message -> replies.setRelease(message.arg(0), replies.get(message.arg(0)) + 1));
        int ping = client.endpoint().register(message -> message.replyShort(pong, message.arg(0)));
        eachPool(
                total,
                (thread, share) -> {
                    int slot = SPACING * (1 + thread);
                    for (int i = 0; i < share; i++) {
                        long before = replies.get(slot);
                        am.requestShort(1, ping, slot);
                        client.pollUntil(() -> replies.get(slot) != before);
                    }
                },
                () -> {});
    }

    private interface Sender {
        void send(int thread, int share);
    }

    /** Prints the nanoseconds for each message, over all the threads of each pool. */
    private void eachPool(int total, Sender sender, Runnable receiver) throws InterruptedException {
        timePool(0, total, sender, receiver);
        for (int threads : POOLS) {
            Figures.print(world, String.valueOf(threads), timePool(threads, total, sender, receiver));
        }
    }

    private double timePool(int threads, int total, Sender sender, Runnable receiver) throws InterruptedException {
        double[] nanos = new double[WARM_UP + rounds];
        for (int round = 0; round < nanos.length; round++) {
            world.barrier();
            long start = System.nanoTime();
            if (world.rank() != 0) {
                receiver.run();
            } else if (threads == 0) {
                sender.send(0, total);
            } else {
                ThreadKind.join(ThreadKind.PLATFORM.start(threads, thread -> sender.send(thread, total / threads)));
            }
            world.barrier();
            nanos[round] = (System.nanoTime() - start) / (double) total;
        }
        return Figures.median(nanos, WARM_UP);
    }

    /**
     * Prints the milliseconds that many threads take to send their Mediums: in a fresh JVM, after warm-up, and with
     * nothing to send.
     */
    private void crowd(int threads, ThreadKind kind) throws InterruptedException {
        Memory data = Memory.allocate(MEDIUM_BYTES);
        int pong = client.endpoint().register(message -> arrived++);
        int ping = client.endpoint().register(message -> message.replyMedium(pong, data, 0, MEDIUM_BYTES));
        IntConsumer send = thread -> {
            for (int i = 0; i < MEDIUMS / threads; i++) {
                am.requestMedium(1, ping, data, 0, MEDIUM_BYTES);
            }
        };
        Figures.print(world, "fresh", timeCrowd(threads, kind, send));
        double[] sending = new double[2 * WARM_UP + rounds];
        double[] silent = new double[sending.length];
        for (int round = 0; round < sending.length; round++) {
            sending[round] = timeCrowd(threads, kind, send);
            silent[round] = timeCrowd(threads, kind, thread -> {});
        }
        Figures.print(world, "warm", Figures.median(sending, 2 * WARM_UP));
        Figures.print(world, "silent", Figures.median(silent, 2 * WARM_UP));
        long due = MEDIUMS * (1L + sending.length);
        if (world.rank() == 0 && arrived != due) {
            throw new IllegalStateException(arrived + " replies arrived, of " + due);
        }
    }

    /** Times from the moment that all threads, already started, are released until the last has ended. */
    private double timeCrowd(int threads, ThreadKind kind, IntConsumer body) throws InterruptedException {
        double millis = 0;
        world.barrier();
        if (world.rank() == 0) {
            Phaser gate = new Phaser(threads + 1);
            List<Thread> crowd = kind.start(threads, thread -> {
                gate.arriveAndAwaitAdvance();
                body.accept(thread);
            });
            while (gate.getUnarrivedParties() > 1) {
                Thread.sleep(1);
            }
            long start = System.nanoTime();
            gate.arrive();
            ThreadKind.join(crowd);
            millis = (System.nanoTime() - start) / 1e6;
        }
        world.quiesce();
        return millis;
    }
}
