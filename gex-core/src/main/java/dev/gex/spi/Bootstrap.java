package dev.gex.spi;

import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A rank's connection to whatever launched the job. It may be slow: it is used only at start-up, at the end and after a failure. */
public interface Bootstrap {
    int rank();

    int size();

    /**
     * Gives every rank's bytes to every rank, in rank order. Blocks until all have called.
     *
     * @throws dev.gex.GexException if a rank has failed or the launcher is gone
     */
    List<byte[]> allGather(byte[] mine);

    /** Blocks until every rank that has not failed has called. May be called from a thread of its own. */
    default void fence() {
        fenceAny(false);
    }

    /** Does {@link #fence}, and says whether any rank that has not failed has passed true. */
    default boolean fenceAny(boolean mine) {
        return allGather(new byte[mine ? 1 : 0]).stream().anyMatch(vote -> vote.length > 0);
    }

    /** Says whether the launcher tells the others when this rank leaves. If so, the next two methods work. */
    default boolean announcesLeaving() {
        return false;
    }

    /**
     * Blocks until no other rank has a transfer with this one, and returns true. With {@code unlessAllClose}, it may find all
     * others at their first {@link #fence}. Then it stands for that fence, and returns false.
     */
    default boolean announceLeaving(boolean unlessAllClose) {
        return true;
    }

    /** Makes the first {@link #fence} return at once, now or later, because {@link #announceLeaving} follows it. */
    default void abandonFirstFence() {}

    /** Tells the other ranks that this one has gone, and may block. {@link #close} follows. */
    default void leave() {}

    /** Returns the way to the job's next generation, if it can have one. */
    default Optional<Regrouping> regrouping() {
        return Optional.empty();
    }

    /** Says where to report failed ranks and the end of the job. Called once, before the first exchange. */
    void reportTo(Failures failures);

    /** Ends the whole job quietly with this status. Throws, or does not return. */
    void exit(int status);

    /** Fails the whole job, and shows the cause to the user. Does not block, and may return. */
    void abort(RuntimeException cause);

    /**
     * Reports a link that has been given up, and says whether the launcher will {@linkplain Failures#peerFailed fail}
     * one of its ends on all ranks. If not, the caller fails the job. Does not block.
     */
    default boolean reportUnreachable(int rank, String reason) {
        return false;
    }

    /** Does the same for a rank whose process must be killed, because it could still write to this one's memory. */
    default boolean expel(int rank, String reason) {
        return false;
    }

    /** Does the same for a rank whose process is stopped. The launcher fails it unless it has been continued since. */
    default boolean reportStopped(int rank, String reason) {
        return false;
    }

    /**
     * Returns the addresses at the two ends of the connection by which this rank came into the job, if it knows them. Their
     * network is the first that is tried for the job's traffic. By default they are those of the ssh that started it.
     */
    default List<InetAddress> joinedOver() {
        return Interfaces.literalsIn(System.getenv().getOrDefault("SSH_CONNECTION", ""));
    }

    /** Says whether a launcher or a caller shows failures to the user, so that this rank need not log them. */
    default boolean isSupervised() {
        return false;
    }

    /** Reads a variable as it was where the job was launched. */
    default Optional<String> consoleVariable(String name) {
        return Optional.ofNullable(System.getenv(name));
    }

    /**
     * Lets this rank's JVM end with the client open, as GASNet-1 allows. {@code hook} runs as the JVM shuts down,
     * unless this rank has called {@link #exit}, and may close the client. If it does not, a launcher that can takes a
     * status of 0 for {@code exit(0)}.
     */
    default void onShutdown(Runnable hook) {
        Runtime.getRuntime().addShutdownHook(new Thread(hook, "gex-shutdown"));
    }

    /**
     * Has {@code wait} run before this rank's process ends, because its client is still closing in the background.
     *
     * @return an action that cancels the delay, once the client has closed
     * @throws IllegalStateException if the process is ending already
     */
    default Runnable delayExit(Runnable wait) {
        Thread hook = new Thread(wait, "gex-exit-delay");
        Runtime.getRuntime().addShutdownHook(hook);
        return () -> {
            try {
                Runtime.getRuntime().removeShutdownHook(hook);
            } catch (IllegalStateException shuttingDown) {
                // The hook is running, and ends by itself.
            }
        };
    }

    /** Hands the launcher this rank's counters, just before {@link #close}. */
    default void report(Map<String, Long> counters) {}

    /** Tells the launcher that this rank has left in good order, and closes the connection. */
    void close();
}
