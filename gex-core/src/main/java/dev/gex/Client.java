package dev.gex;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * One rank's membership in a job. Corresponds to {@code gex_Client_t}.
 *
 * <p>Handlers run inside {@link #poll} and inside any call that waits. An interrupt ends a wait with a
 * {@link GexException} and stays set; the operation waited for goes on.
 */
public interface Client extends AutoCloseable, ClientData {
    /** Returns the name given to {@link Gex#init}. */
    String name();

    /** Returns the team of every rank's first endpoint. Its ranks are the job ranks. */
    Team world();

    /** Returns the first endpoint. */
    Endpoint endpoint();

    /**
     * Makes an endpoint with the lowest free index, no handlers and no segment. It can send and receive both messages
     * and RMA. Corresponds to {@code gex_EP_Create}.
     */
    Endpoint createEndpoint();

    /**
     * Makes a segment of zeros, to {@linkplain Endpoint#bind bind} to an endpoint. Neighbours will map it. Corresponds to
     * {@code gex_Segment_Create}.
     *
     * @throws GexException if the host lacks the memory
     */
    Segment createSegment(long nbytes);

    /**
     * Makes a segment of your own native memory, whose contents stay as they are. No other rank will map it. If the
     * memory is read-only, the segment refuses puts, Longs and atomics.
     */
    Segment createSegment(Memory memory);

    /**
     * Makes a segment of the whole of an existing file, which neighbours will map too. Puts to a writable one change the
     * file, and a read-only one refuses them. The file must not shrink while it is a segment.
     *
     * @throws GexException if the file is empty or cannot be mapped, or is writable and there is no space for its holes
     */
    Segment createSegment(Path file, boolean writable);

    /**
     * Estimates the largest segment that this rank and the others on its machine or in its cgroup could each
     * allocate now, in whole pages.
     */
    long maxSegmentSize();

    /** Returns the ranks that share memory with this one. */
    Locality neighbourhood();

    /** Returns the ranks on this host. */
    Locality host();

    /** Reads an environment variable as it was where the job was launched. Corresponds to {@code gasnet_getenv}. */
    Optional<String> getenv(String name);

    /** Runs the handlers of messages that have arrived and moves pending operations on, without waiting. */
    void poll();

    /**
     * Polls until {@code condition} holds. Corresponds to {@code GASNET_BLOCKUNTIL}.
     *
     * @throws PeerFailedException if any rank fails during the wait, since the condition may depend on it. It also
     *     throws for an earlier failure that no exception, {@link Team#agree} or {@link Team#shrink} has reported.
     */
    void pollUntil(BooleanSupplier condition);

    /** Polls until {@code condition} holds and returns true, or returns false after {@code timeout}. */
    boolean pollUntil(BooleanSupplier condition, Duration timeout);

    /**
     * Has a later poll run {@code task} once its handlers have returned, so that a handler or a callback can ask for
     * what it may not do itself. Tasks run one at a time, in order, inside some thread's poll or wait. One may send and
     * wait for its own transfers, but not for a collective or another task, and should start no implicit operation. If
     * it throws anything but a {@link PeerFailedException}, the job fails.
     */
    void defer(Runnable task);

    /**
     * Polls on the calling thread until the client closes, the job fails or the thread is interrupted, and idles as the
     * wait mode says. Give it a thread of your own, and this rank runs handlers while it computes; the setting
     * {@code progress.thread} starts one for you. Corresponds to {@code gex_System_QueryProgressThreads}.
     */
    void runProgress();

    /** Says whether the setting {@code progress.thread} is on, so that handlers can run while no thread of yours polls. */
    boolean hasProgressThread();

    /** Makes a lock that handlers may take. */
    HandlerSafeLock createLock();

    /** Waits for every implicit operation that this thread has started. Corresponds to {@code gex_NBI_Wait}. */
    void awaitNbi();

    /** Waits for this thread's implicit operations of one category. */
    void awaitNbi(EventCategory category);

    /** Says, without polling, whether all of this thread's implicit operations are complete. */
    boolean testNbi();

    /** Says, without polling, whether this thread's implicit operations of one category are complete. */
    boolean testNbi(EventCategory category);

    /**
     * From now on gathers this thread's implicit operations into the event that {@link #endAccessRegion} returns.
     * Regions do not nest, and inside one the thread may not test or wait for implicit operations.
     */
    void beginAccessRegion();

    /** Ends this thread's access region. The event has a {@linkplain Event#leaf leaf} for each category. */
    Event endAccessRegion();

    /** Changes how this client's threads wait. Corresponds to {@code gasnet_set_waitmode}. */
    void setWaitMode(WaitMode mode);

    /**
     * Ends the whole job with {@code code} as its status, whatever the other ranks are doing, and does not return.
     * Under {@link Gex#run} the JVM lives on: every rank unwinds, and {@code run} throws unless the code is 0.
     *
     * @param code from 0 to 255
     */
    void exit(int code);

    /**
     * Fails the whole job, whatever the other ranks are doing. The launcher shows {@code cause} with its stack trace and
     * ends with the status 1, and every rank's calls throw a {@link GexException}. So does this one, which never returns.
     * Any thread may call it, also in a handler or after {@link #close}.
     */
    void abort(Throwable cause);

    /**
     * Calls {@code listener} with the code if another rank calls {@link #exit}, where GASNet would raise SIGQUIT. It runs
     * on a thread of the library's, has a few seconds, and may not communicate. Not every launcher gives it the chance.
     * If it calls {@link #exit} too, that only ends the listener.
     */
    void onExit(IntConsumer listener);

    /**
     * Calls {@code listener} for each rank that fails from now on, in the first poll that knows of it and under the
     * rules for a {@link Handler}.
     */
    void onPeerFailure(Consumer<PeerFailedException> listener);

    /** Returns the job ranks that are known to have failed, in the order in which that became known. Reading it changes nothing. */
    List<Integer> failedRanks();

    /**
     * Returns this client's counters by name, as they are now. The manual lists them, and the names are the same from the
     * start. Any thread may call, and need not poll.
     */
    SortedMap<String, Long> counters();

    /**
     * Returns the job's present status, in its latest generation. Any thread may call at any time, and need not poll.
     * The call never waits or throws, and changes nothing.
     *
     * @since 0.2.0
     */
    JobStatus status();

    /**
     * Returns a future for the status once this rank has closed or left, or the job has been aborted. It needs no polling,
     * outlives {@link #regroup}, and completes normally, on a thread of {@link CompletableFuture}'s default executor.
     *
     * @since 0.2.0
     */
    CompletableFuture<JobStatus> onEnd();

    /**
     * Returns the members of this client's generation of the job.
     *
     * @since 0.2.0
     */
    Generation generation();

    /**
     * Returns the {@code join.rank} of each process that has come to the job's address and that {@link #regroup} would admit,
     * in ascending order. One whose rank a member still holds is left out. Any thread may call, and need not poll.
     *
     * @since 0.2.0
     */
    List<Integer> waitingRanks();

    /**
     * Says whether any member has called {@link #regroup}, and so waits for the others to call it. Any thread may call, and
     * need not poll.
     *
     * @since 0.2.0
     */
    boolean isRegrouping();

    /**
     * Begins the job's next generation, and returns this process's client in it. Every member that does not fail, leave
     * or close must call it. The new members are those callers and the {@linkplain #waitingRanks processes that wait}.
     * For those, {@link Gex#init} returns.
     *
     * <p>First this client closes, as by {@link #close}, but its segments keep their contents and addresses for as long
     * as their {@link Memory} is reachable. Give that to {@link #createSegment(Memory)} of the new client. Like any
     * client, it starts with no handlers, listeners, segments or teams but its world. Closing or leaving through an
     * earlier client acts on the latest.
     *
     * <p>A process that fails meanwhile, or a newcomer that cannot start, is left out. An interrupt does not end the call.
     *
     * @throws IllegalStateException if a launcher started the job, or its ranks are threads
     * @throws CollectiveTimeoutException if the setting {@code collective.timeout} passes on a member before all have closed
     *     their clients. That ends the job, since the caller's client cannot be opened again. So to outlive a member that
     *     freezes or is cut off, keep that setting well above {@code peer.timeout}.
     * @throws GexException if the job has ended, or this rank is out of it
     * @since 0.2.0
     */
    Client regroup();

    /**
     * Takes this rank alone out of the job, and closes the client. It completes this rank's operations, delivers its messages,
     * and lets the transfers that others have begun with it end. It waits a short while for the results of remote calls
     * and for collectives, and then fails those that are left. The other ranks need not poll: their next poll handles the messages.
     *
     * <p>The others carry on. To them it is as if this rank had failed, with the reason "has left the job", but the job's status
     * is not affected. In a job with no launcher, {@link #close} does this too once the JVM is shutting down, unless all other
     * ranks are closing. A {@code close} that another thread is still in then leaves as well. Otherwise a second
     * call, or a {@code close} afterwards, does nothing.
     *
     * <p>{@code mpirun} and {@code srun} let no process end before the rest. There the JVM's exit waits until all have closed. A
     * rank on the same host hears of the departure only when it polls. Until then a background thread serves it, as after an
     * early {@link #close}, unless this rank has a segment of user memory or an operation that waits for that rank.
     *
     * @since 0.2.0
     */
    void leave();

    /**
     * Ends this rank's part in the job. Every rank must call it, and each keeps serving messages and RMA until all have. Messages sent
     * before the call are handled. A rank that waits in a collective which this one never started gets a
     * {@link GexException}. Afterwards calls throw {@link IllegalStateException}, and segments hold nothing of use. A
     * second call does nothing.
     *
     * <p>An exception may be on its way out of a {@code try} block, and the other ranks may be waiting for what this one
     * will never do. So the call returns early once all that have not closed have been blocked in waits for a few seconds,
     * unless this rank has a segment of user memory. A background thread then serves them and runs the handlers until all
     * have closed, and the JVM's exit waits for that. {@link Gex#runRank} sees the exception, and so needs no such guess.
     *
     * <p>Once a handler, task or listener has called {@link System#exit}, this call and {@link #leave} return at once,
     * so that the JVM can end. To the others, the rank has then died.
     */
    @Override
    void close();
}
