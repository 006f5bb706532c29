package dev.gex;

import dev.gex.internal.startup.ClientOptions;
import dev.gex.internal.startup.Jobs;
import dev.gex.plugin.BootstrapPlugin;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Starts or joins a job. */
public final class Gex {
    private Gex() {}

    /**
     * Joins a job as {@link #init} does, runs {@code program} on the calling thread as this rank, and closes the client.
     * It returns once every rank has closed, however long that takes, and this rank serves the others until then.
     *
     * <p>If the program throws, the whole job fails at once, as by {@link Client#abort}, and the exception is rethrown
     * here; a checked one comes as the cause of a {@link GexException}.
     *
     * @param name the client's name, as for {@link #init}
     * @throws GexException if the job cannot start, or fails before all ranks have closed
     * @since 0.2.0
     */
    public static void runRank(String name, Program program) {
        builder().runRank(name, program);
    }

    /**
     * Joins the job that started this process or that the {@code join} settings name, or else makes a job of one rank.
     * Returns once every rank has joined. Prefer {@link #runRank} unless the client must outlive the calling method.
     * Corresponds to {@code gex_Client_Init}.
     *
     * @param name the client's name, of up to 255 characters and the same on every rank
     * @throws GexException on every rank, with the cause, if any rank cannot start
     */
    public static Client init(String name) {
        return builder().init(name);
    }

    /**
     * Runs a whole job in this JVM, with a thread for each rank, and returns when all have ended. Each client is closed
     * when its program returns. If a rank fails, the others are interrupted, their calls throw, and the first failure
     * is rethrown here; a checked exception comes as the cause of a {@link GexException}.
     */
    public static void run(int ranks, Program program) {
        builder().run(ranks, program);
    }

    /** Returns a builder, for settings that come from the program rather than from its environment. */
    public static Builder builder() {
        return new Builder();
    }

    /** What a rank does, under {@link #runRank} or {@link #run}. */
    @FunctionalInterface
    public interface Program {
        /** Runs one rank. */
        void run(Client client) throws Exception;
    }

    /** An exchange among the ranks of a job that their host provides, such as a barrier stage of Spark. */
    @FunctionalInterface
    public interface AllGather {
        /** Gives this rank's bytes to all ranks, and returns those of all in rank order, once all have called. */
        List<byte[]> apply(byte[] mine) throws Exception;
    }

    /**
     * Settings for one client. A value given here wins over the system property {@code gex.NAME}, which wins over the
     * variable {@code GEX_NAME}. Not thread-safe.
     */
    public static final class Builder {
        private final Map<String, String> options = new HashMap<>();
        private @Nullable ThreadFactory threadFactory;
        private boolean usesGasnet1;
        private BootstrapPlugin.@Nullable Place place;

        private Builder() {}

        /**
         * Sets any setting by its name in the manual, such as {@code set("rma.mapped", "no")}.
         *
         * @throws IllegalArgumentException if there is no such setting, or it does not allow the value
         */
        public Builder set(String setting, String value) {
            options.put(Jobs.checkOption(setting, value), value);
            return this;
        }

        /** Picks the transport: {@code smp}, {@code udp}, {@code ofi} or {@code auto}. */
        public Builder conduit(String name) {
            return set("conduit", name);
        }

        /** Sets how a thread with nothing to do waits. */
        public Builder waitMode(WaitMode mode) {
            return set("wait.mode", mode.name());
        }

        /**
         * Sets the factory for the client's background threads. By default they are daemon threads named
         * {@code gex-ROLE-RANK}. They block in native code, so they should be platform threads.
         */
        public Builder threadFactory(ThreadFactory factory) {
            threadFactory = Objects.requireNonNull(factory, "factory");
            return this;
        }

        /**
         * Lets the client that {@link #init} makes serve the {@code gasnet_*} calls of {@code dev.gex:gex-legacy} too,
         * with no {@code gasnet_init} or {@code gasnet_attach}. Every rank must set this option, and the process may
         * initialise only once. Corresponds to {@code GEX_FLAG_USES_GASNET1}.
         */
        public Builder usesGasnet1() {
            usesGasnet1 = true;
            return this;
        }

        /**
         * Has {@link #init} join a job through an exchange that its host provides, which it calls twice, on the calling
         * thread. The ranks then keep a connection of their own, over which they hear of failures. Another rank's
         * failure or {@code exit} never ends this JVM.
         */
        public Builder join(int rank, int size, AllGather allGather) {
            place = new BootstrapPlugin.Place(rank, size, allGather);
            return this;
        }

        /** Like {@link Gex#init}, with these settings. */
        public Client init(String name) {
            return Jobs.join(name, new ClientOptions(options, threadFactory), usesGasnet1, place);
        }

        /**
         * Like {@link Gex#runRank}, with these settings.
         *
         * @since 0.2.0
         */
        public void runRank(String name, Program program) {
            Objects.requireNonNull(program, "program");
            Jobs.runRank(init(name), program);
        }

        /**
         * Starts a job in which the caller is rank 0, and the other ranks are threads that run {@code others}. When that returns
         * they close their clients, and so go on running handlers and serving transfers until the job is closed. If it throws, the
         * job fails.
         */
        public Job startThreads(int ranks, Program others) {
            return Jobs.startThreads(ranks, forThreads("Gex.startThreads"), others);
        }

        /**
         * Does {@link #startThreads} with a new JVM on this host for each other rank. Those get this one's class path, environment,
         * settings, and heap, collector and property options. They end when the job or this JVM does, whatever threads they
         * still have.
         *
         * @param others a class that has a constructor with no arguments, in a folder or in a jar that is not nested
         * @param jvmOptions further options for the new JVMs, which override the caller's
         */
        public Job startProcesses(int ranks, Class<? extends Program> others, String... jvmOptions) {
            return Jobs.startProcesses(
                    ranks, new ClientOptions(options, threadFactory), usesGasnet1, others, List.of(jvmOptions));
        }

        /** Like {@link Gex#run}, with these settings. */
        public void run(int ranks, Program program) {
            Jobs.runAsThreads(ranks, forThreads("Gex.run"), program);
        }

        private ClientOptions forThreads(String operation) {
            if (usesGasnet1) {
                throw new IllegalStateException(
                        operation + ": GASNet-1 has one node in a process, so usesGasnet1 needs Gex.init");
            }
            return new ClientOptions(options, threadFactory);
        }
    }
}
