package dev.gex.internal.startup;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Job;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import dev.gex.spi.Settings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A job whose ranks are threads, and their launcher. Its monitor guards all that changes. */
final class ThreadJob {
    /** The name of the clients that a program does not make itself. */
    static final String NAME = "GEX_RUN";

    private static final int MAX_RANKS = 4096;

    /** Jobs up to this size are not checked, since they take less memory than a JVM's own use varies by. */
    private static final int ALWAYS_FIT = 8;

    private final int size;
    private final JvmMemory memory = new JvmMemory();
    private final List<Thread> threads = new ArrayList<>();
    private final Map<Integer, Failures> listeners = new ConcurrentHashMap<>();
    private final AtomicBoolean exiting = new AtomicBoolean();

    /** Made in advance, because the other ranks must hear of the end even if the heap is full. */
    private final GexException outOfMemory = new GexException("a rank has run out of heap");

    private final byte[][] offers;
    private final BitSet departed = new BitSet();
    private boolean told;
    private int interruptedRanks;
    private int offered;
    private long round;
    private List<byte[]> gathered = List.of();

    /** Why the job is ending early, as the ranks are told. */
    private @Nullable RuntimeException ending;

    /** What {@link #run} throws. */
    private @Nullable Throwable failure;

    ThreadJob(int size) {
        if (size < 1 || size > MAX_RANKS) {
            throw new IllegalArgumentException("Gex.run: %d ranks is outside 1 to %d".formatted(size, MAX_RANKS));
        }
        this.size = size;
        this.offers = new byte[size][];
    }

    void run(ClientOptions options, Gex.Program program) {
        startThreads(0, options, program);
        joinAll();
        rethrow();
    }

    /** Makes the caller rank 0, and runs the program on the others. */
    Job start(ClientOptions options, Gex.Program program) {
        startThreads(1, options, program);
        RankBootstrap own = new RankBootstrap(0);
        Client client;
        try {
            client = Startup.run(own, memory, NAME, options);
        } catch (RuntimeException | Error e) {
            rankThrew(0, e);
            joinAll();
            throw e;
        }
        return new StartedJob(
                client,
                nanos -> {
                    long start = System.nanoTime();
                    for (Thread thread : threads) {
                        TimeUnit.NANOSECONDS.timedJoin(thread, nanos - (System.nanoTime() - start));
                    }
                    return threads.stream().noneMatch(Thread::isAlive);
                },
                () -> {
                    joinAll();
                    own.exitDelay.run();
                    if (failure() != null) {
                        throw new GexException("the job has ended: " + ending().getMessage(), failure());
                    }
                });
    }

    private void startThreads(int first, ClientOptions options, Gex.Program program) {
        if (size > ALWAYS_FIT) {
            ThreadJobLimits.require(size, Settings.ofProcess(options.settings()));
        }
        for (int rank = first; rank < size; rank++) {
            RankBootstrap bootstrap = new RankBootstrap(rank);
            threads.add(new Thread(() -> runRank(bootstrap, options, program), "gex-rank-" + rank));
        }
        try {
            threads.forEach(Thread::start);
        } catch (OutOfMemoryError e) {
            fail(new GexException("Gex.run: cannot start " + size + " threads", e));
        }
    }

    private void rethrow() {
        Throwable thrown = failure();
        if (thrown instanceof RuntimeException unchecked) {
            throw unchecked;
        }
        if (thrown instanceof Error error) {
            throw error;
        }
    }

    private void runRank(RankBootstrap bootstrap, ClientOptions options, Gex.Program program) {
        try {
            Jobs.runRank(Startup.run(bootstrap, memory, NAME, options), client -> {
                // Caught here, so that the job's failure is the program's own exception.
                try {
                    program.run(client);
                } catch (Throwable thrown) {
                    rankThrew(bootstrap.rank, thrown);
                }
            });
        } catch (Throwable thrown) {
            rankThrew(bootstrap.rank, thrown);
        }
        bootstrap.exitDelay.run();
    }

    private void rankThrew(int rank, Throwable thrown) {
        try {
            GexException notice = new GexException("rank " + rank + " threw " + thrown, thrown);
            end(notice, thrown instanceof RuntimeException || thrown instanceof Error ? thrown : notice);
        } catch (OutOfMemoryError full) {
            end(outOfMemory, full);
        }
    }

    private void joinAll() {
        boolean interrupted = false;
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                    fail(new GexException("Gex.run was interrupted", e));
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void fail(RuntimeException cause) {
        end(cause, cause);
    }

    /** Only telling the listeners takes memory. If there is none the ranks are woken all the same, and the next to fail tells them. */
    private synchronized void end(RuntimeException notice, @Nullable Throwable thrown) {
        if (ending == null) {
            ending = notice;
            failure = thrown;
            notifyAll();
        }
        RuntimeException cause = ending;
        try {
            if (!told) {
                listeners.values().forEach(listener -> listener.jobFailed(cause));
                told = true;
            }
        } finally {
            for (; interruptedRanks < threads.size(); interruptedRanks++) {
                threads.get(interruptedRanks).interrupt();
            }
        }
    }

    private synchronized @Nullable Throwable failure() {
        return failure;
    }

    private synchronized RuntimeException ending() {
        return Objects.requireNonNull(ending);
    }

    private synchronized void listen(int rank, Failures failures) {
        listeners.put(rank, failures);
        if (ending != null) {
            failures.jobFailed(ending);
        }
    }

    private synchronized List<byte[]> allGather(int rank, byte[] mine) {
        long myRound = round;
        offers[rank] = mine;
        offered++;
        completeRound();
        await(rank, () -> round != myRound);
        return gathered;
    }

    private void completeRound() {
        if (offered > 0 && offered + departed.cardinality() == size) {
            gathered = List.of(offers);
            offered = 0;
            round++;
            notifyAll();
        }
    }

    private synchronized void announceLeaving(int rank) {
        BitSet holding = new BitSet();
        holding.set(0, size);
        holding.clear(rank);
        // Another rank may still be starting, but it set its failure listener before the exchanges
        // that this one has passed.
        listeners.forEach((other, listener) -> {
            if (other != rank) {
                listener.peerLeaving(rank, () -> letGo(holding, other));
            }
        });
        await(rank, holding::isEmpty);
    }

    private synchronized void letGo(BitSet holding, int rank) {
        holding.clear(rank);
        notifyAll();
    }

    private synchronized void leave(int rank) {
        listeners.forEach((other, listener) -> {
            if (other != rank) {
                listener.peerFailed(rank, Failures.LEFT);
            }
        });
        departed.set(rank);
        offers[rank] = new byte[0];
        completeRound();
    }

    private synchronized void await(int rank, BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            if (ending != null) {
                throw new GexException("rank %d: the job has ended: %s".formatted(rank, ending.getMessage()), ending);
            }
            try {
                wait();
            } catch (InterruptedException e) {
                fail(new GexException("rank " + rank + " was interrupted while it joined or left the job", e));
            }
        }
    }

    /** One rank's connection to this launcher. */
    private final class RankBootstrap implements Bootstrap {
        private final int rank;
        private volatile Runnable exitDelay = () -> {};

        RankBootstrap(int rank) {
            this.rank = rank;
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public List<byte[]> allGather(byte[] mine) {
            return ThreadJob.this.allGather(rank, mine);
        }

        /** Only the caller of {@link #start} may be doing something else when the job fails. */
        @Override
        public boolean isSupervised() {
            return rank > 0 || threads.size() == size;
        }

        @Override
        public boolean announcesLeaving() {
            return true;
        }

        @Override
        public boolean announceLeaving(boolean unlessAllClose) {
            ThreadJob.this.announceLeaving(rank);
            return true;
        }

        @Override
        public void leave() {
            ThreadJob.this.leave(rank);
        }

        @Override
        public void reportTo(Failures failures) {
            listen(rank, failures);
        }

        @Override
        public void exit(int status) {
            GexException notice = new GexException("rank %d called exit(%d)".formatted(rank, status));
            if (exiting.compareAndSet(false, true)) {
                listeners.forEach((other, listener) -> {
                    if (other != rank) {
                        listener.jobExiting(status);
                    }
                });
            }
            end(notice, status == 0 ? null : notice);
            throw notice;
        }

        @Override
        public void abort(RuntimeException cause) {
            fail(cause);
        }

        @Override
        public void close() {}

        @Override
        public Runnable delayExit(Runnable wait) {
            exitDelay = wait;
            return () -> {};
        }
    }
}
