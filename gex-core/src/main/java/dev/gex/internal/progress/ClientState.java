package dev.gex.internal.progress;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Whether a client can still be used, and which of its peers are gone. Takes no lock, so any thread may report. */
public final class ClientState implements Failures {
    private static final long NOBODY = 0;

    private final Bootstrap bootstrap;
    private final int rank;
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final Map<Integer, String> reasons = new ConcurrentHashMap<>();
    private final List<Integer> failedPeers = new CopyOnWriteArrayList<>();
    private final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();

    /** The failures of which only the running deferred task has been told. */
    private final Set<Integer> toldToTask = ConcurrentHashMap.newKeySet();

    private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
    private final ExitListeners exitListeners = new ExitListeners(this);
    private volatile boolean closing;
    private volatile boolean closed;
    private volatile boolean troubled;
    private volatile boolean needsLinks = true;
    private volatile boolean jobFailureThrown;
    // The threads that run a deferred task and a completion callback. A thread only looks for its own id.
    private long taskThread = NOBODY;
    private long callbackThread = NOBODY;

    /** The job goes on, but without this rank. */
    private static final class Eviction extends GexException {
        private static final long serialVersionUID = 1;

        Eviction(String reason) {
            super("this rank has been voted out of the job: it " + reason);
        }
    }

    public ClientState(Bootstrap bootstrap) {
        this.bootstrap = bootstrap;
        this.rank = bootstrap.rank();
    }

    /** Returns this client's job rank. */
    public int rank() {
        return rank;
    }

    /** Says whether anything at all is amiss, so that a fast path can make one test instead of three. */
    public boolean isAbnormal() {
        return troubled;
    }

    /** Runs {@code watcher}, on the reporter's thread, after each change for the worse. It must not block. */
    public void watch(Runnable watcher) {
        watchers.add(watcher);
    }

    @Override
    public void peerFailed(int peer, String reason) {
        if (peer == rank) {
            jobFailed(new Eviction(reason));
        } else if (reasons.putIfAbsent(peer, reason) == null) {
            failedPeers.add(peer);
            changed();
        }
    }

    @Override
    public void peerUnreachable(int peer, String reason) {
        if (needsLinks && !isOver() && !hasFailed(peer) && !bootstrap.reportUnreachable(peer, reason)) {
            failJob("rank " + peer + " " + reason, null);
        }
    }

    /** Has a rank's process killed, or else the whole job. */
    public void expel(int peer, String reason) {
        if (!bootstrap.expel(peer, reason)) {
            failJob("rank " + peer + " " + reason, null);
        }
    }

    /** Notes that all has been delivered, so that other ranks may drop their links at any moment. */
    public void releaseLinks() {
        needsLinks = false;
    }

    @Override
    public void jobFailed(RuntimeException cause) {
        if (failure.compareAndSet(null, cause)) {
            changed();
        }
    }

    public ExitListeners exitListeners() {
        return exitListeners;
    }

    @Override
    public void jobExiting(int status) {
        exitListeners.tell(status);
    }

    /** Fails the whole job because of something that happened on this rank. */
    public void failJob(String what, @Nullable Throwable cause) {
        GexException exception = new GexException("rank %d: %s".formatted(rank, what), cause);
        if (failure.compareAndSet(null, exception)) {
            // The launcher hears first, so that this is the failure shown and not one that follows from it.
            bootstrap.abort(exception);
            changed();
        }
    }

    /** Refuses users' calls from now on, and says whether this was the first time. */
    public synchronized boolean beginClosing() {
        boolean first = !closing;
        closing = true;
        changed();
        return first;
    }

    /** Notes that this thread begins or ends deferred tasks, which may communicate although the client is closing. */
    void setInTask(boolean inside) {
        taskThread = inside ? Thread.currentThread().getId() : NOBODY;
    }

    /** Says whether this thread is running a deferred task. */
    public boolean isInTask() {
        return taskThread == Thread.currentThread().getId();
    }

    /** Does the same for a completion callback, under the dispatch lock, and returns what was so before. */
    boolean setInCallback(boolean inside) {
        boolean before = isInCallback();
        callbackThread = inside ? Thread.currentThread().getId() : NOBODY;
        return before;
    }

    boolean isInCallback() {
        return callbackThread == Thread.currentThread().getId();
    }

    /** Throws in a deferred task, for a call that waits until none is running. */
    public void checkNotInTask(String operation) {
        if (isInTask()) {
            throw new IllegalStateException(message(operation, "not allowed in a deferred task"));
        }
    }

    /** Refuses every call from now on. */
    void endClosing() {
        closed = true;
        changed();
    }

    public boolean isClosing() {
        return closing;
    }

    /** Says whether nothing more can be sent or received, because the client has closed or the job has failed. */
    public boolean isOver() {
        return closed || hasJobFailed();
    }

    public boolean hasJobFailed() {
        return failure.get() != null;
    }

    public boolean hasFailed(int peer) {
        return troubled && reasons.containsKey(peer);
    }

    /** Returns the failed ranks in the order in which they were reported. The list only grows. */
    public List<Integer> failedPeers() {
        return failedPeers;
    }

    /** Notes that the user has been told of a rank's failure, so that a later wait for anything need not end on it. */
    public void acknowledge(int peer) {
        boolean first = acknowledged.add(peer);
        if (!isInTask()) {
            toldToTask.remove(peer);
        } else if (first) {
            toldToTask.add(peer);
        }
    }

    /** Hears that a deferred task has ended. The failure that it has let through, if any, has reached no user. */
    void endTask(@Nullable PeerFailedException dropped) {
        if (troubled) {
            if (dropped != null && toldToTask.contains(dropped.rank())) {
                acknowledged.remove(dropped.rank());
            }
            toldToTask.clear();
        }
    }

    /** Returns how many of the {@link #failedPeers}, from the first on, have been {@linkplain #acknowledge told}. */
    public int acknowledgedCount() {
        int count = 0;
        while (count < failureCount() && acknowledged.contains(failedPeers.get(count))) {
            count++;
        }
        return count;
    }

    /** Throws if more ranks have failed than {@link #acknowledgedCount} returned. */
    public void checkNoFailureSince(String operation, int count) {
        if (failureCount() > count) {
            throw report(operation, failedPeers.get(count));
        }
    }

    /** Throws if the client has closed or its job has failed. */
    public void check(String operation) {
        if (troubled) {
            checkJob(operation);
            if (closing && (closed || !(isInTask() || isInCallback()))) {
                throw new IllegalStateException(message(operation, "the client is closed"));
            }
        }
    }

    /** Throws if the client's close has gone so far that its mappings may hold dead pages. */
    public void checkMapped(String operation) {
        if (closed) {
            throw new IllegalStateException(message(operation, "the client is closed"));
        }
    }

    /** Throws if the job has failed. */
    public void checkJob(String operation) {
        RuntimeException cause = failure.get();
        if (cause != null) {
            if (!isInTask() && !isInCallback()) {
                jobFailureThrown = true;
            }
            String problem = (cause instanceof Eviction ? "" : "the job has ended: ") + cause.getMessage();
            throw new GexException(message(operation, problem), cause);
        }
    }

    /** Does {@link #checkJob}, unless a call of the user's has thrown that failure already. */
    public void checkJobOnce(String operation) {
        if (!jobFailureThrown) {
            checkJob(operation);
        }
    }

    /** Does {@link #check(String)}, and throws too if the job rank {@code peer} has failed. */
    public void check(String operation, int peer) {
        if (troubled) {
            check(operation);
            if (hasFailed(peer)) {
                throw report(operation, peer);
            }
        }
    }

    public PeerFailedException failureOf(String operation, int peer) {
        return new PeerFailedException(peer, message(operation, "rank " + peer + " " + reasons.get(peer)));
    }

    /** Words an error in the one form that all have. */
    public String message(String operation, String problem) {
        return "rank " + rank + ": " + operation + ": " + problem;
    }

    private PeerFailedException report(String operation, int peer) {
        acknowledge(peer);
        return failureOf(operation, peer);
    }

    private int failureCount() {
        return troubled ? failedPeers.size() : 0;
    }

    private void changed() {
        troubled = true;
        watchers.forEach(Runnable::run);
    }
}
