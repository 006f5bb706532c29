package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Job;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.Segment;
import dev.gex.Team;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** This process's view of the job in which the benchmarks run. Rank 0 uses it to make the other ranks take part. */
public final class BenchmarkJob {
    /** The rank that point-to-point benchmarks talk to. */
    public static final int PEER = 1;

    /** The largest transfer. A segment holds two, so that one half can be a source and the other a target. */
    public static final int MAX_SIZE = 16 << 20;

    /** The system property that gives the number of ranks, which is 2 by default. */
    public static final String RANKS = "ranks";

    private static @Nullable BenchmarkJob current;
    private static @Nullable Job started;

    private final Client client;
    private final Segment segment;
    private final int prepareHandler;
    private final int repeatHandler;
    private final List<Runnable> steps = new ArrayList<>();
    private final Queue<Setup> setups = new ConcurrentLinkedQueue<>();
    private volatile int orderedStep;
    private volatile int orderedRepeats;

    /** Runs on every rank at once, so it may be collective, and returns what that rank does in one step. */
    @FunctionalInterface
    public interface Setup extends Serializable {
        /** Prepares one rank. */
        Runnable on(BenchmarkJob job);
    }

    /** A step that every rank has prepared. */
    @FunctionalInterface
    public interface Routine {
        /** Makes every rank run its step {@code times} times, and returns when rank 0 has finished. */
        void repeat(int times);
    }

    private BenchmarkJob(Client client) {
        this.client = client;
        this.prepareHandler = client.endpoint().register(message -> setups.add(read(message)));
        this.repeatHandler = client.endpoint().register(message -> {
            orderedStep = message.arg(0);
            orderedRepeats = message.arg(1);
        });
        this.segment = client.world().attach(client.world().size() > 2 ? 1 << 20 : 2L * MAX_SIZE);
    }

    /** What the ranks other than 0 run. */
    static final class Peer implements Gex.Program {
        @Override
        public void run(Client client) {
            current = new BenchmarkJob(client);
            current.serve();
        }
    }

    /**
     * Returns this process's job, which the first call starts. It is static because JMH constructs the benchmark
     * states, and several of them share the job.
     */
    public static synchronized BenchmarkJob current() {
        if (current == null) {
            started = Gex.builder().usesGasnet1().startProcesses(Integer.getInteger(RANKS, 2), Peer.class);
            current = new BenchmarkJob(started.client());
        }
        return current;
    }

    /** Ends the job, if it is running. */
    static synchronized void end() {
        if (started != null) {
            Job job = started;
            started = null;
            try (job) {
                current().order(0, -1);
            }
        }
    }

    public Client client() {
        return client;
    }

    public Team world() {
        return client.world();
    }

    public Segment segment() {
        return segment;
    }

    /** Runs {@code setup} on every rank. Called on rank 0. */
    public Routine everywhere(Setup setup) {
        Memory bytes = Memory.of(write(setup));
        for (int rank = 1; rank < world().size(); rank++) {
            world().am().requestMedium(rank, prepareHandler, bytes, 0, bytes.size());
        }
        int step = prepare(setup);
        return times -> {
            order(step, times);
            repeat(step, times);
        };
    }

    /** Runs the commands that rank 0 sends, until it is told to stop. */
    private void serve() {
        BooleanSupplier ordered = () -> orderedRepeats != 0 || !setups.isEmpty();
        while (true) {
            client.pollUntil(ordered);
            int times = orderedRepeats;
            if (times < 0) {
                return;
            }
            if (times == 0) {
                prepare(setups.remove());
            } else {
                orderedRepeats = 0;
                repeat(orderedStep, times);
            }
        }
    }

    private int prepare(Setup setup) {
        steps.add(setup.on(this));
        world().barrier();
        return steps.size() - 1;
    }

    private void order(int step, int times) {
        for (int rank = 1; rank < world().size(); rank++) {
            world().am().requestShort(rank, repeatHandler, step, times);
        }
    }

    /** The barrier keeps rank 0 from sending its next command before every rank has read this one. */
    private void repeat(int step, int times) {
        Runnable action = steps.get(step);
        for (int i = 0; i < times; i++) {
            action.run();
        }
        world().barrier();
    }

    private static byte[] write(Setup setup) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(setup);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    private static Setup read(Message message) {
        byte[] bytes = new byte[(int) message.payload().size()];
        message.payload().copyTo(0, Memory.of(bytes), 0, bytes.length);
        try (ObjectInputStream in = new ObjectInputStream(new ByteArrayInputStream(bytes))) {
            return (Setup) in.readObject();
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }
}
