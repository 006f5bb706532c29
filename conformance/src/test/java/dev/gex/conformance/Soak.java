package dev.gex.conformance;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Gex;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Random messages, transfers, atomics and collectives from several threads on every rank, with every byte checked
 * against a model. Each thread owns a plot in every rank's segment, and keeps its own copy of what should be there.
 *
 * <p>It uses only the public API, so gexrun can start this file: {@code Soak.java SECONDS [SEED]}.
 */
public final class Soak {
    private static final int THREADS = 3;
    private static final int PLOT = 192 << 10;
    private static final int FIRST_PLOT = 64;
    private static final int STEPS_IN_A_ROUND = 40;
    private static final int REPORT_SECONDS = 30;

    private final Client client;
    private final Team world;
    private final Memory segment;
    private final AtomicDomain atomics;
    private final AtomicReferenceArray<byte[]> echoes = new AtomicReferenceArray<>(THREADS);
    private final int echoHandler;

    private Soak(Client client) {
        this.client = client;
        this.world = client.world();
        int answerHandler = client.endpoint().register(m -> echoes.set(m.arg(0), bytesOf(m)));
        this.echoHandler = client.endpoint().register(m -> {
            long nbytes = Math.min(m.payload().size(), world.am().maxMedium());
            m.replyMedium(answerHandler, m.payload(), m.payload().size() - nbytes, nbytes, m.arg(0));
        });
        this.segment =
                world.attach(FIRST_PLOT + (long) PLOT * THREADS * world.size()).memory();
        this.atomics = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD, AtomicOp.GET));
    }

    public static void main(String[] args) throws Exception {
        if (args.length < 1 || args.length > 2 || !String.join("", args).matches("\\d+")) {
            System.err.println("usage: Soak SECONDS [SEED]");
            System.exit(2);
        }
        try (Client client = Gex.init("SOAK")) {
            long steps = run(
                    client, Duration.ofSeconds(Long.parseLong(args[0])), args.length > 1 ? Long.parseLong(args[1]) : 1);
            if (client.world().rank() == 0) {
                System.out.println(steps + " operations, and no wrong byte");
            }
        }
    }

    /** Returns how many operations the job checked. */
    static long run(Client client, Duration time, long seed) throws InterruptedException, IOException {
        return new Soak(client).run(System.nanoTime() + time.toNanos(), seed);
    }

    private long run(long end, long seed) throws InterruptedException, IOException {
        List<FutureTask<Player>> tasks = new ArrayList<>();
        for (int thread = 0; thread < THREADS; thread++) {
            Player player = new Player(thread, world.split(0, 0).orElseThrow(), seed);
            tasks.add(new FutureTask<>(() -> player.play(end), player));
        }
        tasks.forEach(task -> new Thread(task, "soak").start());
        long steps = 0;
        long added = 0;
        for (FutureTask<Player> task : tasks) {
            Player player = resultOf(task);
            steps += player.steps;
            added += player.added;
        }
        Collectives all = world.collectives();
        long expected = all.allReduce(added, ReduceOp.ADD);
        long found = all.allReduce(
                atomics.get(world.rank(), world.segmentOf(world.rank()).address()), ReduceOp.ADD);
        check(found == expected, "the counters hold " + found + ", but " + expected + " was added");
        return all.allReduce(steps, ReduceOp.ADD);
    }

    private Player resultOf(FutureTask<Player> task) throws InterruptedException, IOException {
        while (true) {
            try {
                return task.get(REPORT_SECONDS, TimeUnit.SECONDS);
            } catch (ExecutionException e) {
                throw new IllegalStateException("rank " + world.rank() + " failed", e.getCause());
            } catch (TimeoutException stillRunning) {
                reportMemory();
            }
        }
    }

    private void reportMemory() throws IOException {
        System.gc();
        long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        long pages =
                Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
        System.out.printf("rank %d: %d KiB of live heap, %d KiB resident%n", world.rank(), heap >> 10, pages * 4);
    }

    private static byte[] bytesOf(Message message) {
        byte[] bytes = new byte[(int) message.payload().size()];
        message.payload().copyTo(0, Memory.of(bytes), 0, bytes.length);
        return bytes;
    }

    private static void check(boolean right, String problem) {
        if (!right) {
            throw new IllegalStateException(problem);
        }
    }

    /** One thread. Its team holds the same thread of every rank, and they draw {@code together} in step. */
    private final class Player {
        private final int thread;
        private final Team team;
        private final SplittableRandom alone;
        private final SplittableRandom together;
        private final byte[][] models = new byte[world.size()][PLOT];
        private final long[] lastFetched = new long[world.size()];
        private long steps;
        private long added;

        Player(int thread, Team team, long seed) {
            this.thread = thread;
            this.team = team;
            this.alone = new SplittableRandom(seed * 1_000_003 + (long) THREADS * world.rank() + thread + THREADS);
            this.together = new SplittableRandom(seed * 1_000_003 + thread);
        }

        void play(long end) {
            try {
                do {
                    for (int i = 0; i < STEPS_IN_A_ROUND; i++) {
                        step(alone.nextInt(world.size()));
                        steps++;
                    }
                    collective();
                } while (team.collectives().allReduce(System.nanoTime() < end ? 1L : 0L, ReduceOp.MIN) == 1);
                for (int rank = 0; rank < world.size(); rank++) {
                    readBack(rank, 0, PLOT);
                }
            } catch (RuntimeException e) {
                // The other threads, here and elsewhere, would wait for this one for ever.
                e.printStackTrace();
                client.exit(1);
            }
        }

        private void step(int rank) {
            int nbytes = alone.nextInt(Math.min(PLOT, 1 << alone.nextInt(19)) + 1);
            int offset = alone.nextInt(PLOT - nbytes + 1);
            long address = plotAt(rank) + offset;
            Memory model = Memory.of(models[rank]);
            switch (alone.nextInt(8)) {
                case 0 -> world.rma().put(rank, address, refill(rank, offset, nbytes), offset, nbytes);
                case 1 -> putInTwoHalves(rank, offset, nbytes);
                case 2 -> {
                    world.am()
                            .requestLong(
                                    rank, echoHandler, refill(rank, offset, nbytes), offset, nbytes, address, thread);
                    awaitEcho(rank, offset, nbytes);
                }
                case 3 -> {
                    int length = Math.min(nbytes, world.am().maxMedium());
                    world.am().requestMedium(rank, echoHandler, model, offset, length, thread);
                    awaitEcho(rank, offset, length);
                }
                case 4 -> fetchAdd(rank);
                case 5 -> putStrided(rank, offset, nbytes);
                default -> readBack(rank, offset, nbytes);
            }
        }

        /** The source is a copy that is wiped as soon as each put has let go of it. */
        private void putInTwoHalves(int rank, int offset, int nbytes) {
            refill(rank, offset, nbytes);
            Memory source = Memory.of(Arrays.copyOfRange(models[rank], offset, offset + nbytes));
            int half = nbytes / 2;
            world.rma().putNbi(rank, plotAt(rank) + offset, source, 0, half, LocalCompletion.NOW);
            source.fill(0, half, (byte) 0);
            world.rma()
                    .putNb(rank, plotAt(rank) + offset + half, source, half, nbytes - half, LocalCompletion.DEFER)
                    .await();
            client.awaitNbi();
        }

        private void putStrided(int rank, int offset, int nbytes) {
            int piece = 1 + alone.nextInt(24);
            int stride = piece + alone.nextInt(40);
            int count = nbytes / stride;
            for (int i = 0; i < count; i++) {
                refill(rank, offset + i * stride, piece);
            }
            long[] strides = {stride};
            world.vis()
                    .strided(
                            rank,
                            plotAt(rank) + offset,
                            strides,
                            Memory.of(models[rank]),
                            offset,
                            strides,
                            piece,
                            count)
                    .put();
        }

        private void fetchAdd(int rank) {
            long delta = 1 + alone.nextInt(1000);
            long before = atomics.fetchAdd(rank, world.segmentOf(rank).address(), delta);
            check(before >= lastFetched[rank], "rank " + rank + "'s counter went back at step " + steps);
            lastFetched[rank] = before + delta;
            added += delta;
        }

        private void readBack(int rank, int offset, int nbytes) {
            byte[] found = new byte[nbytes];
            world.rma()
                    .getNb(rank, plotAt(rank) + offset, Memory.of(found), 0, nbytes)
                    .await();
            compare("get", found, rank, offset);
            if (rank == world.rank()) {
                segment.copyTo(plotAt(rank) - segment.address() + offset, Memory.of(found), 0, nbytes);
                compare("load", found, rank, offset);
            }
        }

        /** An echo is the end of what was sent, as much as a Medium holds. */
        private void awaitEcho(int rank, int offset, int nbytes) {
            client.pollUntil(() -> echoes.get(thread) != null);
            byte[] echo = echoes.getAndSet(thread, null);
            check(echo.length == Math.min(nbytes, world.am().maxMedium()), "an echo has " + echo.length + " bytes");
            compare("echo", echo, rank, offset + nbytes - echo.length);
        }

        private void collective() {
            int size = team.size();
            int count = together.nextInt(1 << together.nextInt(15));
            long salt = together.nextLong();
            int root = together.nextInt(size);
            long[] values = new long[count];
            long[] expected = new long[count];
            Arrays.setAll(values, i -> salt * (team.rank() + 1) + i);
            switch (together.nextInt(3)) {
                case 0 -> {
                    team.collectives().allReduce(values, ReduceOp.ADD);
                    Arrays.setAll(expected, i -> salt * (size * (size + 1L) / 2) + (long) size * i);
                }
                case 1 -> {
                    team.collectives().broadcast(root, values);
                    Arrays.setAll(expected, i -> salt * (root + 1) + i);
                }
                default -> {
                    team.collectives()
                            .scan(Memory.of(values), Memory.of(values), Reduction.of(DataType.I64, ReduceOp.ADD));
                    long upTo = team.rank() + 1;
                    Arrays.setAll(expected, i -> salt * (upTo * (upTo + 1) / 2) + upTo * i);
                }
            }
            check(Arrays.equals(values, expected), "a collective of " + count + " values is wrong at step " + steps);
        }

        private Memory refill(int rank, int offset, int nbytes) {
            byte[] fresh = new byte[nbytes];
            alone.nextBytes(fresh);
            System.arraycopy(fresh, 0, models[rank], offset, nbytes);
            return Memory.of(models[rank]);
        }

        private void compare(String how, byte[] found, int rank, int offset) {
            int wrong = Arrays.mismatch(found, 0, found.length, models[rank], offset, offset + found.length);
            if (wrong >= 0) {
                throw new IllegalStateException("%s: byte %d of %d from rank %d is wrong at step %d"
                        .formatted(how, wrong, found.length, rank, steps));
            }
        }

        private long plotAt(int rank) {
            return world.segmentOf(rank).address() + FIRST_PLOT + (long) PLOT * (THREADS * world.rank() + thread);
        }
    }
}
