package dev.gex.conformance;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import dev.gex.WaitMode;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Random messages, transfers, atomics and collectives from several threads on every rank, with every byte checked
 * against a model. Each thread owns a plot in every rank's segment, and keeps its own copy of what should be there.
 *
 * <p>With {@code --phases} that steady work takes turns with a crowd of short-lived threads, a rank that asks for much
 * and leaves, and ranks that sleep between messages.
 *
 * <p>It uses only the public API, so gexrun can start this file: {@code Soak.java [--phases] SECONDS [SEED]}.
 */
public final class Soak {
    private static final int THREADS = 3;
    private static final int PLOT = 192 << 10;
    private static final int CROWD = 300;
    private static final int CROWD_PLOT = 8 << 10;
    private static final int SHARE = THREADS * PLOT + CROWD * CROWD_PLOT;
    private static final long STEADY_PHASE_NANOS = 300_000_000;
    private static final int FIRST_PLOT = 64;
    private static final int STEPS_IN_A_ROUND = 40;
    private static final int REPORT_SECONDS = 30;

    private final Client client;
    private final Team world;
    private final Memory segment;
    private final AtomicDomain atomics;
    private final AtomicReferenceArray<byte[]> echoes = new AtomicReferenceArray<>(THREADS + CROWD);
    private final int echoHandler;
    private final List<Player> steady = new ArrayList<>();
    private final List<Player> crowd = new ArrayList<>();
    private final List<Team> teams = new ArrayList<>();
    private long reportedAt = System.nanoTime();

    private Soak(Client client) {
        this.client = client;
        this.world = client.world();
        int answerHandler = client.endpoint().register(m -> echoes.set(m.arg(0), bytesOf(m)));
        this.echoHandler = client.endpoint().register(m -> {
            long nbytes = Math.min(m.payload().size(), world.am().maxMedium());
            m.replyMedium(answerHandler, m.payload(), m.payload().size() - nbytes, nbytes, m.arg(0));
        });
        this.segment = world.attach(FIRST_PLOT + (long) SHARE * world.size()).memory();
        this.atomics = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD, AtomicOp.GET));
    }

    public static void main(String[] args) throws Exception {
        List<String> numbers = new ArrayList<>(List.of(args));
        boolean phases = numbers.remove("--phases");
        if (numbers.isEmpty() || numbers.size() > 2 || !String.join("", numbers).matches("\\d+")) {
            System.err.println("usage: Soak [--phases] SECONDS [SEED]");
            System.exit(2);
        }
        Duration time = Duration.ofSeconds(Long.parseLong(numbers.get(0)));
        long seed = numbers.size() > 1 ? Long.parseLong(numbers.get(1)) : 1;
        try (Client client = Gex.init("SOAK")) {
            long steps = run(client, time, seed, phases);
            if (client.world().rank() == 0) {
                System.out.println(steps + " operations, and no wrong byte");
            }
        }
    }

    /** Returns how many operations the job checked. */
    static long run(Client client, Duration time, long seed, boolean phases) throws Exception {
        return new Soak(client).run(System.nanoTime() + time.toNanos(), seed, phases);
    }

    private long run(long end, long seed, boolean phases) throws Exception {
        for (int thread = 0; thread < THREADS; thread++) {
            teams.add(world.split(0, 0).orElseThrow());
            steady.add(new Player(thread, thread * PLOT, PLOT, seed));
        }
        if (phases) {
            for (int i = 0; i < CROWD; i++) {
                crowd.add(new Player(THREADS + i, THREADS * PLOT + i * CROWD_PLOT, CROWD_PLOT, seed));
            }
            playPhases(end, new SplittableRandom(seed));
        } else {
            playSteadily(end);
        }
        long steps = 0;
        long added = 0;
        for (Player player : Stream.concat(steady.stream(), crowd.stream()).toList()) {
            player.readAllBack();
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

    private void playSteadily(long end) throws InterruptedException, IOException {
        inThreads(Thread::new, steady, player -> player.play(teams.get(player.thread), end));
    }

    /** Every rank draws the same numbers from {@code script}. */
    private void playPhases(long end, SplittableRandom script) throws Exception {
        List<ThreadFactory> kinds = threadKinds();
        int cycle = 0;
        do {
            ThreadFactory kind = kinds.get(cycle++ % kinds.size());
            playSteadily(Math.min(end, System.nanoTime() + STEADY_PHASE_NANOS));
            inThreads(kind, crowd, player -> player.takeSteps(3, 0));
            world.barrier();

            int absentMillis = 20 + script.nextInt(200);
            if (script.nextInt(world.size()) == world.rank()) {
                askAndLeave(absentMillis);
            } else {
                inThreads(kind, crowd.subList(0, 20), player -> player.takeSteps(10, 0));
            }
            world.barrier();

            client.setWaitMode(WaitMode.values()[script.nextInt(WaitMode.values().length)]);
            inThreads(kind, crowd.subList(0, 1 + script.nextInt(3)), player -> player.takeSteps(10, 40));
            world.barrier();
            client.setWaitMode(WaitMode.SPIN_BLOCK);
        } while (goesOn(world, end));
    }

    /** Asks every rank for all of this rank's plots and for many echoes, and makes no call for a while. */
    private void askAndLeave(int millis) throws InterruptedException {
        List<Runnable> checks = new ArrayList<>();
        crowd.forEach(player -> checks.add(player.askForEcho()));
        for (int rank = 0; rank < world.size(); rank++) {
            for (Player player : steady) {
                checks.add(player.askForPlot(rank));
            }
        }
        Thread.sleep(millis);
        checks.forEach(Runnable::run);
    }

    private static List<ThreadFactory> threadKinds() throws ReflectiveOperationException {
        if (Runtime.version().feature() < 21) {
            return List.of(Thread::new);
        }
        Method factory = Class.forName("java.lang.Thread$Builder").getMethod("factory");
        ThreadFactory virtual = (ThreadFactory)
                factory.invoke(Thread.class.getMethod("ofVirtual").invoke(null));
        return List.of(virtual, Thread::new);
    }

    private static boolean goesOn(Team team, long end) {
        return team.collectives().allReduce(System.nanoTime() < end ? 1L : 0L, ReduceOp.MIN) == 1;
    }

    /** Gives each player a new thread, and waits for them. */
    private void inThreads(ThreadFactory kind, List<Player> players, Consumer<Player> work)
            throws InterruptedException, IOException {
        CountDownLatch running = new CountDownLatch(players.size());
        for (Player player : players) {
            Runnable task = () -> {
                try {
                    work.accept(player);
                } catch (RuntimeException | Error e) {
                    // The other threads, here and elsewhere, would wait for this one for ever.
                    e.printStackTrace();
                    client.exit(1);
                } finally {
                    running.countDown();
                }
            };
            kind.newThread(task).start();
        }
        long period = TimeUnit.SECONDS.toNanos(REPORT_SECONDS);
        do {
            if (System.nanoTime() - reportedAt >= period) {
                reportedAt = System.nanoTime();
                reportMemory();
            }
        } while (!running.await(reportedAt + period - System.nanoTime(), TimeUnit.NANOSECONDS));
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

    /** The owner of a plot on every rank, for one thread at a time. Its namesakes draw {@code together} in step. */
    private final class Player {
        private final int thread;
        private final int plotOffset;
        private final int plot;
        private final SplittableRandom alone;
        private final SplittableRandom together;
        private final byte[][] models;
        private final long[] lastFetched = new long[world.size()];
        private long steps;
        private long added;

        Player(int thread, int plotOffset, int plot, long seed) {
            this.thread = thread;
            this.plotOffset = plotOffset;
            this.plot = plot;
            this.models = new byte[world.size()][plot];
            this.alone = new SplittableRandom(seed * 1_000_003 + (THREADS + CROWD) * (world.rank() + 1L) + thread);
            this.together = new SplittableRandom(seed * 1_000_003 + thread);
        }

        /** Takes steps and collectives in turn. The team holds this player's namesake on every rank. */
        void play(Team team, long end) {
            do {
                takeSteps(STEPS_IN_A_ROUND, 0);
                collective(team);
            } while (goesOn(team, end));
        }

        void takeSteps(int count, int longestPauseMillis) {
            for (int i = 0; i < count; i++) {
                if (longestPauseMillis > 0) {
                    LockSupport.parkNanos(alone.nextLong(TimeUnit.MILLISECONDS.toNanos(longestPauseMillis)));
                }
                step(alone.nextInt(world.size()));
                steps++;
            }
        }

        void readAllBack() {
            for (int rank = 0; rank < world.size(); rank++) {
                readBack(rank, 0, plot);
            }
        }

        /** Sends a request, and returns what awaits its reply and checks it. */
        Runnable askForEcho() {
            int rank = alone.nextInt(world.size());
            int length = Math.min(plot, world.am().maxMedium());
            world.am().requestMedium(rank, echoHandler, Memory.of(models[rank]), 0, length, thread);
            steps++;
            return () -> awaitEcho(rank, 0, length);
        }

        /** Starts a get, and returns what awaits it and checks it. */
        Runnable askForPlot(int rank) {
            byte[] found = new byte[plot];
            Event get = world.rma().getNb(rank, plotAt(rank), Memory.of(found), 0, plot);
            steps++;
            return () -> {
                get.await();
                compare("get", found, rank, 0);
            };
        }

        private void step(int rank) {
            int nbytes = alone.nextInt(Math.min(plot, 1 << alone.nextInt(19)) + 1);
            int offset = alone.nextInt(plot - nbytes + 1);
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

        private void collective(Team team) {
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
            return world.segmentOf(rank).address() + FIRST_PLOT + (long) SHARE * world.rank() + plotOffset;
        }
    }
}
