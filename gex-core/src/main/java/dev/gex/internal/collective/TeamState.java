package dev.gex.internal.collective;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The pending collectives of one team member. They meet one at a time, in the order in which they were started, and then
 * move their data side by side.
 */
final class TeamState extends ProgressTask {
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final Group group;
    private final MatchTable mailbox;
    private final RankOrder lineup;
    private final NodeGroup cell;
    private final ArrayDeque<Collective> toMeet = new ArrayDeque<>();
    private final List<Collective> moving = new ArrayList<>();
    private @Nullable RankOrder byRank;
    private @Nullable Ticket reservation;
    private int failuresSeen;
    private boolean established;
    private volatile @Nullable Event leftBehind;

    /** Whether a thread is holding the next meeting by itself, in {@link ShmScalarAllReduce}. */
    private final AtomicBoolean lent = new AtomicBoolean();

    /** What that thread sleeps until, if it does. Any thread's poll looks at it, and counts it as progress. */
    private @Nullable BooleanSupplier lentWait;

    /** Whether that sleep has gone on so long that the thread is to find out why. */
    private volatile boolean lentWaitIsLong;

    /** Stands for one reservation. */
    static final class Ticket {
        private final String holder;

        Ticket(String holder) {
            this.holder = holder;
        }
    }

    TeamState(CollectiveEngine coordinator, TeamChannel channel) {
        super(coordinator, channel);
        this.engine = coordinator.context().engine();
        this.clientState = engine.state();
        this.group = channel.group();
        this.mailbox = channel.mailbox();
        this.lineup = RankOrder.byNeighbourhood(group, coordinator.context().topology());
        this.cell = new NodeGroup(coordinator.context(), group, lineup);
    }

    /** Returns the lineup in which meetings combine, and which crosses between neighbourhoods least. */
    RankOrder lineup() {
        return lineup;
    }

    RankOrder lineupByRank() {
        if (byRank == null) {
            byRank = lineup.isInRankOrder()
                    ? lineup
                    : RankOrder.byRank(group, coordinator.context().topology());
        }
        return byRank;
    }

    /** Starts a collective that {@code planner} draws up, and that reads the user's {@code source}. Takes the lock. */
    Event start(@Nullable Ticket ticket, String call, Signature signature, Span source, Consumer<Collective> planner) {
        engine.checkCanStart(call);
        engine.lock();
        try {
            admit(ticket, call);
            Collective collective = new Collective(engine, channel, call, signature, mailbox.started(), source);
            try {
                planner.accept(collective);
            } catch (RuntimeException | Error e) {
                collective.plan().cancel();
                throw e;
            }
            mailbox.start();
            toMeet.add(collective);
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
    void leaveBehind(Event last) {
        leftBehind = last;
    }

    /** Waits until the collectives of a set-up call that has thrown are over. Called without the lock. */
    void awaitLeftBehind() {
        if (leftBehind instanceof Completion last) {
            engine.waits().await(last, "destroy");
        }
    }

    /** Throws unless a collective may start. */
    void admit(@Nullable Ticket ticket, String call) {
        checkRoute(ticket, call);
        noteFailures();
        AbortCause loss = mailbox.lossOf(mailbox.started());
        if (loss != null) {
            if (loss.failed()) {
                clientState.failedPeers().acknowledge(loss.jobRank());
            }
            throw loss.toException(clientState, call);
        }
    }

    /** Throws unless the client and the team are alive, and the reservation is the caller's. */
    void checkRoute(@Nullable Ticket ticket, String call) {
        // Checked under the lock, because that is where watchers are told that this rank will start no more.
        clientState.check(call);
        group.check(call);
        if (ticket != reservation) {
            throw new IllegalStateException(clientState.message(
                    call,
                    ticket == null && reservation != null
                            ? "the team's collectives are reserved by " + reservation.holder
                            : "the reservation has been closed"));
        }
    }

    /** Returns the board if it holds the whole team and no meeting is pending. */
    @Nullable
    SharedSlots freeBoard() {
        return lent.get() || cell.count() > 1 || !toMeet.isEmpty() ? null : cell.board();
    }

    /** Leaves the next meeting to the caller, and returns its sequence number. */
    long lend() {
        lent.lazySet(true);
        return mailbox.start();
    }

    /** Has polls look at what the thread with the meeting is about to sleep until. */
    void watchLent(BooleanSupplier condition) {
        if (!coordinator.isStopped()) {
            lentWait = condition;
            lentWaitIsLong = false;
            wake();
        }
    }

    /** Needs no lock. */
    boolean isLentWaitLong() {
        return lentWaitIsLong;
    }

    /**
     * Hears that the caller's meeting is over. It takes the lock only if polls are looking at this member. One that is
     * listed at this very moment finds the meeting over at the next poll.
     */
    void takeBack() {
        established = true;
        if (!isListed()) {
            lent.lazySet(false);
            return;
        }
        engine.lock();
        try {
            lent.set(false);
            lentWait = null;
            if (!toMeet.isEmpty() && !coordinator.isStopped()) {
                wake();
            }
        } finally {
            engine.unlock();
        }
    }

    /** Takes over a meeting that the caller cannot finish. */
    void takeOver(Collective collective) {
        lent.set(false);
        lentWait = null;
        toMeet.addFirst(collective);
        if (coordinator.isStopped()) {
            abort(coordinator.closed());
        } else {
            wake();
        }
    }

    /** Says whether a meeting has shown that every member has joined the team. */
    boolean isEstablished() {
        return established;
    }

    /** Throws if a collective is pending. */
    void requireIdle(Function<String, String> wording) {
        if (!isIdle()) {
            Object pending = lent.get() ? "a blocking collective" : moving.isEmpty() ? toMeet.element() : moving.get(0);
            throw new IllegalStateException(wording.apply(pending + " is still pending on the team"));
        }
    }

    Ticket reserve(@Nullable Ticket ticket, String holder) {
        checkRoute(ticket, "reserve");
        // A reservation cannot be reserved again.
        checkRoute(null, "reserve");
        requireIdle(problem -> clientState.message(holder, problem));
        reservation = new Ticket(holder);
        return reservation;
    }

    void release(Ticket ticket) {
        if (reservation == ticket) {
            reservation = null;
        }
    }

    /** Gives back what the member holds, after the team's last collective. */
    void close() {
        SharedSlots board = cell.board();
        if (board != null && !coordinator.isStopped()) {
            board.leave();
        }
        channel.close();
    }

    /** Marks the team as lost if one of its members has failed. */
    void noteFailures() {
        while (clientState.isAbnormal()
                && failuresSeen < clientState.failedPeers().size()) {
            int peer = clientState.failedPeers().get(failuresSeen++);
            if (group.rankOf(peer) >= 0) {
                channel.lose(peer);
            }
        }
    }

    @Override
    int advance() {
        int work = 0;
        if (lentWait != null && lentWait.getAsBoolean()) {
            lentWait = null;
            work++;
        }
        for (int i = 0; i < moving.size(); i++) {
            work += moving.get(i).advance(cell);
        }
        for (Collective next; !lent.get() && (next = toMeet.peek()) != null; ) {
            work += next.advance(cell);
            if (!next.hasMet()) {
                break;
            }
            toMeet.remove();
            established = true;
            if (!next.isOver()) {
                moving.add(next);
            }
        }
        if (work > 0 && !moving.isEmpty()) {
            moving.removeIf(Collective::isOver);
        }
        // Last, so that a collective to which a failed member had done its part can still complete.
        noteFailures();
        return mailbox.isLost(mailbox.started() - 1) ? work + failLost() : work;
    }

    @Override
    boolean isIdle() {
        return !lent.get() && toMeet.isEmpty() && moving.isEmpty();
    }

    @Override
    void watchAwaited() {
        if (lentWait != null) {
            lentWaitIsLong = true;
            engine.requestPoll();
        }
        // Only a meeting can wait for a member that never comes, but any wait may be for one that knows of a failure.
        for (Collective collective : underWay()) {
            collective.forEachAwaited(member -> channel.watch(member, collective.sequence(), false));
        }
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

    private List<Collective> underWay() {
        List<Collective> all = new ArrayList<>(moving);
        if (!lent.get() && !toMeet.isEmpty()) {
            all.add(toMeet.element());
        }
        return all;
    }

    private List<Collective> pending() {
        List<Collective> all = new ArrayList<>(moving);
        all.addAll(toMeet);
        return all;
    }

    private void releaseSource(Collective collective) {
        try {
            collective.plan().releaseSource();
        } catch (GexException | OutOfMemoryError e) {
            // It can neither go on nor be called off, since the other members count on its data.
            clientState.failJob(
                    "%s has thrown, and its source cannot be copied: %s".formatted(collective.call(), e), e);
            abort(new GexException(clientState.message(collective.call(), "the job has ended"), e));
        }
    }

    private int failLost() {
        mailbox.discardLost();
        return fail(collective -> {
            AbortCause loss = mailbox.lossOf(collective.sequence());
            return loss == null ? null : loss.toException(clientState, collective.call());
        });
    }

    private int fail(Function<Collective, @Nullable GexException> causes) {
        int failed = 0;
        for (Collective collective : pending()) {
            GexException cause = causes.apply(collective);
            if (cause != null && !collective.isOver()) {
                collective.fail(cause);
                failed++;
            }
        }
        moving.removeIf(Collective::isOver);
        toMeet.removeIf(Collective::isOver);
        return failed;
    }
}
