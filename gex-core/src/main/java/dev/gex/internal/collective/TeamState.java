package dev.gex.internal.collective;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.internal.collective.algorithm.AlgorithmSelector;
import dev.gex.internal.collective.algorithm.CollectiveRequest;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.NodeGroup;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.SharedSlots;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.collective.schedule.TeamContext;
import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.MatchTable;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.wire.ClientContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The pending collectives of one rank of a team. They compare headers one at a time, in the order in which they were
 * started, and then move their data concurrently.
 */
final class TeamState extends ProgressTask {
    /**
     * How many of the oldest collectives that move data each poll advances, so that a poll takes no longer however many are
     * pending. Every rank has the same order, so the oldest of all is advanced everywhere.
     */
    private static final int MAX_ADVANCED = 16;

    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Group group;
    private final MatchTable matchTable;
    private final AlgorithmSelector algorithms;
    private final TeamContext context;
    private final NodeGroup node;
    private final ArrayDeque<Collective> awaitingHeader = new ArrayDeque<>();
    private final ArrayDeque<Collective> transferring = new ArrayDeque<>();

    private @Nullable ReservationToken reservation;
    private int failuresSeen;
    private boolean established;
    private volatile @Nullable Event abandoned;

    /** Whether a thread is running the next collective inline, in {@link InlineCollective}. */
    private final AtomicBoolean inline = new AtomicBoolean();

    /** Identifies one reservation. */
    static final class ReservationToken {
        private final String holder;

        ReservationToken(String holder) {
            this.holder = holder;
        }
    }

    TeamState(CollectiveEngine collectives, TeamChannel channel) {
        super(collectives, channel);
        this.engine = collectives.context().engine();
        this.clientState = engine.state();
        this.group = channel.group();
        this.matchTable = channel.matchTable();
        ClientContext client = collectives.context();
        RankOrder order = RankOrder.byNeighbourhood(group, client.topology());
        this.node = new NodeGroup(client, group, order);
        this.algorithms = new AlgorithmSelector(group, client.topology(), order, node);
        this.context = new TeamContext(
                engine, channel, node, collectives.combiner(), client.router().buffers());
    }

    AlgorithmSelector algorithms() {
        return algorithms;
    }

    /** Starts a collective. Takes the lock. */
    Event start(@Nullable ReservationToken token, CollectiveRequest request) {
        return start(
                token,
                request.kind().call(),
                request.signature(),
                request.source(),
                collective -> algorithms.plan(collective, request));
    }

    /**
     * Starts a collective that {@code algorithm} schedules, and that reads the user's {@code source}. Takes the lock.
     */
    Event start(
            @Nullable ReservationToken token,
            String call,
            Signature signature,
            Span source,
            Consumer<Collective> algorithm) {
        try {
            engine.checkCanStart(call);
        } catch (GexException e) {
            // The other members count on this one to start, so an interrupt only ends the wait before that.
            if (!Interrupts.caused(e)) {
                throw e;
            }
        }
        engine.lock();
        try {
            checkCanStart(token, call);
            Collective collective = new Collective(context, call, signature, matchTable.started(), source);
            try {
                algorithm.accept(collective);
            } catch (RuntimeException | Error e) {
                collective.schedule().cancel();
                throw e;
            }
            matchTable.start();
            awaitingHeader.add(collective);
            wake();
            return collective.completion().orDone();
        } finally {
            engine.unlock();
        }
    }

    /** Waits for the collective of a blocking call. If the wait throws, the collective goes on from a copy of its source. */
    void await(Event event) {
        try {
            event.await();
        } catch (RuntimeException | Error e) {
            engine.locked(() -> pending().stream()
                    .filter(collective -> collective.completion() == event)
                    .forEach(this::releaseSource));
            throw e;
        }
    }

    /** Notes collectives that nobody waits for any more, because their set-up call has thrown. */
    void abandon(Event last) {
        abandoned = last;
    }

    /** Waits until the collectives of a set-up call that has thrown are over. Called without the lock. */
    void awaitAbandoned() {
        if (abandoned instanceof Completion last) {
            engine.waits().await(last, "destroy");
        }
    }

    /** Throws unless a collective may start. */
    void checkCanStart(@Nullable ReservationToken token, String call) {
        checkAccess(token, call);
        checkForFailures();
        AbortCause abortCause = matchTable.abortCauseOf(matchTable.started());
        if (abortCause != null) {
            if (abortCause.failed()) {
                clientState.failedPeers().acknowledge(abortCause.jobRank());
            }
            throw abortCause.toException(clientState, call);
        }
    }

    /** Throws unless the client and the team are alive, and the reservation is the caller's. */
    void checkAccess(@Nullable ReservationToken token, String call) {
        // Checked under the lock, because that is where watchers are told that this rank will start no more.
        clientState.check(call);
        group.check(call);
        if (token != reservation) {
            throw new IllegalStateException(clientState.message(
                    call,
                    token == null && reservation != null
                            ? "the team's collectives are reserved by " + reservation.holder
                            : "the reservation has been closed"));
        }
    }

    /** Returns the shared slots if the whole team uses them and no header is pending. */
    @Nullable
    SharedSlots idleSharedSlots() {
        return inline.get() || node.count() > 1 || !awaitingHeader.isEmpty() ? null : node.sharedSlots();
    }

    /** Lets the caller run the next collective inline, and returns its sequence number. */
    long beginInline() {
        inline.lazySet(true);
        return matchTable.start();
    }

    /**
     * Ends the inline collective. It takes the lock only if this task is active. The store comes first, so a thread
     * that makes the task active after the look finds the collective ended, at the latest in its next poll.
     */
    void endInline() {
        established = true;
        inline.lazySet(false);
        if (!isListed()) {
            return;
        }
        engine.lock();
        try {
            if (!awaitingHeader.isEmpty() && !collectives.isStopped()) {
                wake();
            }
        } finally {
            engine.unlock();
        }
    }

    /** Continues an inline collective that its caller cannot finish. Its source is copied before this returns. */
    Event adopt(long sequence, CollectiveRequest request) {
        Collective collective =
                new Collective(context, request.kind().call(), request.signature(), sequence, Span.EMPTY);
        algorithms.plan(collective, request);
        engine.locked(() -> {
            inline.set(false);
            awaitingHeader.addFirst(collective);
            if (collectives.isStopped()) {
                abort(collectives.closed());
            } else {
                wake();
            }
        });
        return collective.completion();
    }

    /** Says whether a completed header has shown that every rank has joined the team. */
    boolean isEstablished() {
        return established;
    }

    /** Throws if a collective is pending. */
    void requireIdle(Function<String, String> wording) {
        if (!isIdle()) {
            Object pending = inline.get()
                    ? "a blocking collective"
                    : transferring.isEmpty() ? awaitingHeader.element() : transferring.element();
            throw new IllegalStateException(wording.apply(pending + " is still pending on the team"));
        }
    }

    ReservationToken reserve(@Nullable ReservationToken token, String holder) {
        checkAccess(token, "reserve");
        // A reservation cannot be reserved again.
        checkAccess(null, "reserve");
        requireIdle(problem -> clientState.message(holder, problem));
        reservation = new ReservationToken(holder);
        return reservation;
    }

    void release(ReservationToken token) {
        if (reservation == token) {
            reservation = null;
        }
    }

    /** Gives up the shared slots, after this rank's last collective. */
    void leaveSlots() {
        SharedSlots shared = node.sharedSlots();
        if (shared != null && !collectives.isStopped()) {
            shared.leave();
        }
    }

    /** Does the same on a broken team, whose failed members may never give up this rank's slot. */
    void abandonSlots() {
        SharedSlots shared = node.sharedSlots();
        if (shared != null && !collectives.isStopped()) {
            shared.leaveOthers();
            collectives.reclaimSlot(node);
        }
    }

    /** Aborts the team's collectives if one of its ranks has failed. */
    void checkForFailures() {
        while (clientState.isAbnormal()
                && failuresSeen < clientState.failedPeers().size()) {
            int peer = clientState.failedPeers().get(failuresSeen++);
            if (group.rankOf(peer) >= 0) {
                channel.abortAll(peer);
            }
        }
    }

    @Override
    int advance() {
        int work = 0;
        if (!transferring.isEmpty()) {
            work += advanceTransfers();
        }
        for (Collective next; !inline.get() && (next = awaitingHeader.peek()) != null; ) {
            work += next.advance();
            if (!next.isHeaderDone()) {
                break;
            }
            awaitingHeader.remove();
            established = true;
            if (!next.isDone()) {
                transferring.add(next);
            }
        }

        // Failures are checked last, so that a collective can still complete if the failed rank had done its part.
        checkForFailures();
        return matchTable.isAborted(matchTable.started() - 1) ? work + failAborted() : work;
    }

    @Override
    boolean isIdle() {
        return !inline.get() && awaitingHeader.isEmpty() && transferring.isEmpty();
    }

    @Override
    void watchAwaited() {
        // Only a header can wait for a rank that never calls, but any wait may be for a rank that knows of a failure.
        for (Collective collective : underWay()) {
            collective.forEachAwaited(rank -> channel.watch(rank, collective.sequence(), false));
        }
    }

    @Override
    long oldest() {
        Collective oldest = transferring.isEmpty() ? awaitingHeader.peek() : transferring.peek();
        return oldest == null ? Deadline.NONE : oldest.sequence();
    }

    @Override
    void timeOut(AbortCause cause) {
        channel.abortEverywhere(oldest(), cause);
    }

    @Override
    void abort(GexException cause) {
        fail(collective -> cause);
    }

    @Override
    void describe(Consumer<String> lines) {
        for (Collective collective : underWay()) {
            lines.accept(describeWait(collective, collective::forEachAwaited));
        }
    }

    private int advanceTransfers() {
        int work = 0;
        Iterator<Collective> oldest = transferring.iterator();
        for (int unfinished = 0; unfinished < MAX_ADVANCED && oldest.hasNext(); ) {
            Collective collective = oldest.next();
            work += collective.advance();
            if (collective.isDone()) {
                oldest.remove();
            } else {
                unfinished++;
            }
        }
        return work;
    }

    private List<Collective> underWay() {
        List<Collective> all =
                new ArrayList<>(transferring.stream().limit(MAX_ADVANCED).toList());
        if (!inline.get() && !awaitingHeader.isEmpty()) {
            all.add(awaitingHeader.element());
        }
        return all;
    }

    private List<Collective> pending() {
        List<Collective> all = new ArrayList<>(transferring);
        all.addAll(awaitingHeader);
        return all;
    }

    private void releaseSource(Collective collective) {
        try {
            collective.schedule().releaseSource();
        } catch (GexException | OutOfMemoryError e) {
            // The collective can neither continue nor be cancelled, since the other ranks depend on its data.
            clientState.failJob(
                    "%s has thrown, and its source cannot be copied: %s".formatted(collective.call(), e), e);
            abort(new GexException(clientState.message(collective.call(), "the job has ended"), e));
        }
    }

    private int failAborted() {
        matchTable.discardAborted();
        return fail(collective -> {
            AbortCause abortCause = matchTable.abortCauseOf(collective.sequence());
            return abortCause == null ? null : abortCause.toException(clientState, collective.call());
        });
    }

    private int fail(Function<Collective, @Nullable GexException> causes) {
        int failed = 0;
        for (Collective collective : pending()) {
            GexException cause = causes.apply(collective);
            if (cause != null && !collective.isDone()) {
                collective.fail(cause);
                failed++;
            }
        }
        transferring.removeIf(Collective::isDone);
        awaitingHeader.removeIf(Collective::isDone);
        return failed;
    }
}
