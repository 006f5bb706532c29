package dev.gex.internal.progress;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The life cycle of a client, and the checks that refuse a call once the client has closed, its job has failed or the
 * target has failed. Any thread may report a failure, because reporting takes no lock.
 */
public final class ClientState implements Failures {
    private final Bootstrap bootstrap;
    private final int rank;
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final CallContext callContext = new CallContext();
    private final WorkCounter work = new WorkCounter();
    private final FailedPeers failedPeers = new FailedPeers(callContext);
    private final List<Runnable> watchers = new CopyOnWriteArrayList<>();
    private final ExitListeners exitListeners = new ExitListeners(this);
    private final Set<Integer> leavingPeers = ConcurrentHashMap.newKeySet();
    private final Set<Integer> refusedPeers = ConcurrentHashMap.newKeySet();
    private volatile BiConsumer<Integer, Runnable> leaveListener = (peer, letGo) -> {
        refuseSendsTo(peer);
        letGo.run();
    };
    private volatile IntPredicate endedProcesses = peer -> false;
    private volatile boolean leaving;
    private volatile boolean released;
    private volatile boolean closesInstead;
    private volatile boolean closing;
    private volatile boolean closed;
    private volatile boolean abnormal;
    private volatile boolean overrun;
    private volatile @Nullable BiConsumer<Integer, String> brokenLinkReceiver;
    private volatile boolean jobFailureThrown;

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

    /** Says whether the client is closing, the job has failed or a peer has. A fast path then needs only one test. */
    public boolean isAbnormal() {
        return abnormal;
    }

    /**
     * Says whether handlers and callbacks, which cannot wait, have pushed more to aggregators than the targets have taken.
     * What runs them is then held back: requests stay unread, callbacks and results stay queued, and threads wait before
     * they start operations. All goes on once those targets poll.
     */
    public boolean isOverrun() {
        // A rank that leaves does not wait for its items to be taken, and must handle all that it has been sent.
        return overrun && !leaving && !isOver();
    }

    /** Called under the router's lock. Only a poll ends an overrun. */
    public void setOverrun(boolean now) {
        overrun = now;
    }

    /** Runs {@code watcher}, on the reporter's thread, after each failure and each stage of closing. It must not block. */
    public void watch(Runnable watcher) {
        watchers.add(watcher);
    }

    @Override
    public void peerFailed(int peer, String reason) {
        if (peer == rank) {
            jobFailed(new Eviction(reason));
        } else if (failedPeers.add(peer, reason)) {
            changed();
        }
    }

    @Override
    public void peerLeaving(int peer, Runnable letGo) {
        leavingPeers.add(peer);
        changed();
        leaveListener.accept(peer, letGo);
    }

    /** Has {@code listener} decide when to let go of a rank that is leaving. It must not block. */
    public void onPeerLeaving(BiConsumer<Integer, Runnable> listener) {
        leaveListener = listener;
    }

    public boolean hasBegunToLeave(int peer) {
        return abnormal && leavingPeers.contains(peer);
    }

    /** Makes new operations on a rank that is leaving throw. */
    public void refuseSendsTo(int leaver) {
        refusedPeers.add(leaver);
        changed();
    }

    @Override
    public void peerUnreachable(int peer, String reason) {
        BiConsumer<Integer, String> receiver = brokenLinkReceiver;
        if (receiver == null) {
            reportBrokenLink(peer, reason);
        } else {
            receiver.accept(peer, reason);
        }
    }

    /** Asks the launcher to evict one end of a broken link. If the launcher cannot do that, the whole job fails. */
    public void reportBrokenLink(int peer, String reason) {
        if (!isOver() && !hasFailed(peer) && !bootstrap.reportUnreachable(peer, reason)) {
            failJob("rank " + peer + " " + reason, null);
        }
    }

    /** Asks the launcher to evict a rank whose process is stopped. If the launcher cannot do that, the whole job fails. */
    void peerStopped(int peer, String reason) {
        if (!isOver() && !bootstrap.reportStopped(peer, reason)) {
            failJob("rank " + peer + " " + reason, null);
        }
    }

    /** Asks the launcher to kill a rank's process. If the launcher cannot do that, the whole job fails. */
    public void expel(int peer, String reason) {
        if (!bootstrap.expel(peer, reason)) {
            failJob("rank " + peer + " " + reason, null);
        }
    }

    /** From now on passes the links that the conduit gives up to {@code receiver}, which decides whether to report them. */
    public void divertBrokenLinks(BiConsumer<Integer, String> receiver) {
        brokenLinkReceiver = receiver;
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
    public synchronized boolean beginClosing(boolean toLeave) {
        boolean first = !closing;
        leaving |= first && toLeave;
        closing = true;
        changed();
        return first;
    }

    /** Notes that this rank, which has begun to close, sets out to leave instead. */
    public void beginLeaving() {
        leaving = true;
        changed();
    }

    WorkCounter work() {
        return work;
    }

    public CallContext callContext() {
        return callContext;
    }

    /** Throws in a deferred task, for a call that waits until none is running. */
    public void checkNotInTask(String operation) {
        if (callContext.isInTask()) {
            throw new IllegalStateException(message(operation, "not allowed in a deferred task"));
        }
    }

    /** Refuses every call from now on. */
    void endClosing() {
        closed = true;
        changed();
    }

    /** Says whether this rank is closing together with all others, and so will start no more collectives though it lives on. */
    public boolean isClosingWithAll() {
        return closing && (!leaving || closesInstead);
    }

    /** Says whether this rank has set out to leave, even if it then closes with all others instead. */
    public boolean isLeaving() {
        return leaving;
    }

    /** Notes the answer to this rank's request to leave: either the others have let it go, or they are all closing. */
    public void onLeaveAnswered(boolean goes) {
        released = goes;
        closesInstead = !goes;
        changed();
    }

    /** Says whether a rank no longer waits for this one's answers, because it has failed or has let this one go. */
    public boolean hasParted(int peer) {
        return released || hasFailed(peer);
    }

    public boolean isClosing() {
        return closing;
    }

    /** Says whether nothing more can be sent or received, because the client has closed or the job has failed. */
    public boolean isOver() {
        return closed || hasJobFailed();
    }

    public boolean isClosed() {
        return closed;
    }

    /** Returns why the job has ended early, if it has. */
    public @Nullable RuntimeException failure() {
        return failure.get();
    }

    public boolean hasJobFailed() {
        return failure.get() != null;
    }

    public boolean hasFailed(int peer) {
        return abnormal && failedPeers.contains(peer);
    }

    /** Says whether the kernel shows that a neighbour's process has ended. A failed rank may still be running. */
    public boolean hasEnded(int peer) {
        return endedProcesses.test(peer);
    }

    public void setEndedProcesses(IntPredicate ended) {
        endedProcesses = ended;
    }

    public FailedPeers failedPeers() {
        return failedPeers;
    }

    /** Throws if more ranks have failed than {@link FailedPeers#acknowledgedCount} returned. */
    public void checkNoFailureSince(String operation, int count) {
        if (failedPeers.size() > count) {
            throw report(operation, failedPeers.get(count));
        }
    }

    /** Throws if the client has closed or its job has failed. While it closes, work that it still waits for may go on. */
    public void check(String operation) {
        if (abnormal) {
            checkJob(operation);
            if (closing && (closed || (!callContext.isInTaskOrCallback() && work.isIdle()))) {
                throw new IllegalStateException(message(operation, "the client is closed"));
            }
        }
    }

    /** Throws if the client's close has finished, and so its mappings no longer show other ranks' memory. */
    public void checkMapped(String operation) {
        if (closed) {
            throw new IllegalStateException(message(operation, "the client is closed"));
        }
    }

    /** Throws if the job has failed. */
    public void checkJob(String operation) {
        RuntimeException cause = failure.get();
        if (cause != null) {
            if (!callContext.isInTaskOrCallback()) {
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
        if (abnormal) {
            check(operation);
            if (hasFailed(peer) || refusedPeers.contains(peer)) {
                throw report(operation, peer);
            }
        }
    }

    public PeerFailedException failureOf(String operation, int peer) {
        String reason = Objects.requireNonNullElse(failedPeers.reason(peer), "is leaving the job");
        return new PeerFailedException(peer, message(operation, "rank " + peer + " " + reason));
    }

    /** Formats an error message, which always begins with the rank and the operation. */
    public String message(String operation, String problem) {
        return "rank " + rank + ": " + operation + ": " + problem;
    }

    /** Does {@link #failureOf}, for an exception that the user is about to get. */
    public PeerFailedException report(String operation, int peer) {
        failedPeers.acknowledge(peer);
        return failureOf(operation, peer);
    }

    private void changed() {
        abnormal = true;
        watchers.forEach(Runnable::run);
    }
}
