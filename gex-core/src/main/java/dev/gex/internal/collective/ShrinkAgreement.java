package dev.gex.internal.collective;

import dev.gex.Agreement;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.collective.transport.AbortCause;
import dev.gex.internal.collective.transport.MatchTable;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.wire.ClientContext;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The survivors of a team agreeing on who they are, and on the AND of their flags, while more may fail.
 *
 * <p>Each reports to the lowest member that it does not know to have failed. That leader waits for all that nobody knows
 * to have failed, decides, and tells them. If the leader fails, all report to the next, even those that have already
 * returned with a decision: theirs is then the one that the new leader passes on. A member listens only to the leader
 * that it last reported to, so no two survivors return different decisions.
 *
 * <p>A report or a decision is the new team's id, or {@link #UNDECIDED}; the flags; a bit for the call, which is 0 if the
 * members' calls differ; and a bit for each member that has failed. In place of an id it may hold the complement of a member
 * that has withdrawn, which is a decision too.
 */
final class ShrinkAgreement extends ProgressTask {
    private static final long UNDECIDED = 0;

    private static final int FLAGS = 8;
    private static final int CALL = 16;
    private static final int FAILED = 24;

    private final String call;
    private final ClientState clientState;
    private final Group group;
    private final long sequence;
    private final boolean established;
    private final BitSet failed = new BitSet();
    private final List<ReceiveRequest> awaited = new ArrayList<>();
    private Completion completion;
    private long flags;
    private long callBit;
    private boolean waiting;
    private boolean forgotten;
    private int leader = -1;
    private int failuresSeen;
    private @Nullable Span decision;

    /** Prepares one round. {@code abortCause} is what has broken the team's collectives, if anything. */
    ShrinkAgreement(
            CollectiveEngine engine,
            TeamChannel channel,
            String call,
            long flags,
            @Nullable AbortCause abortCause,
            boolean established) {
        super(engine, channel);
        ClientContext context = engine.context();
        this.clientState = context.state();
        this.group = channel.group();
        this.call = call;
        this.flags = flags;
        this.callBit = call.equals(AbortCause.SHRINK) ? 1 : 2;
        this.established = established;
        this.sequence = channel.matchTable().start();
        this.completion = new Completion(context.engine(), call);
        completion.expect();
        if (abortCause != null && abortCause.failed()) {
            markFailed(abortCause.jobRank());
        }
    }

    /** Makes the call fail on all members, with nobody waiting for it here. It must precede the start. */
    void withdraw() {
        decision = encode(~group.rank());
        completion.arrive(null);
    }

    /** Lets {@link #await} wait once more, after the deadline has ended that. The round itself has gone on. */
    void resume() {
        completion = new Completion(collectives.context().engine(), call);
        completion.expect();
        if (waiting) {
            wake();
        } else {
            completion.arrive(null);
        }
    }

    /** Says whether the round has ended with a result for this call. */
    boolean hasDecided(String wanted) {
        return decision != null && decision.getLong(0) >= 0 && decision.getLong(CALL) != 0 && call.equals(wanted);
    }

    /** Drops this round if it is an earlier one of the same team member, and says whether it was. */
    boolean endIfBefore(ShrinkAgreement latest) {
        return endIfBefore(latest.channel.matchTable(), latest.sequence);
    }

    /** Drops this round if it is one of a team member that has been destroyed, and says whether it was. */
    boolean endIfOf(Group destroyed) {
        return group.id() == destroyed.id()
                && group.rank() == destroyed.rank()
                && endIfBefore(channel.matchTable(), Long.MAX_VALUE);
    }

    private boolean endIfBefore(MatchTable table, long later) {
        if (channel.matchTable() != table || sequence >= later) {
            return false;
        }
        if (waiting) {
            abort(new GexException(clientState.message(call, "a later call has overtaken this one")));
        }
        channel.matchTable().forget(sequence);
        forgotten = true;
        return true;
    }

    /** Waits for the decision, without the lock. */
    void await() {
        completion.await();
    }

    /** Returns what has been decided, or throws if the call has failed. */
    Agreement agreement() {
        Span agreed = Objects.requireNonNull(decision);
        if (agreed.getLong(0) < 0) {
            throw new GexException(clientState.message(
                    call,
                    "team rank %d was interrupted or has timed out, so the call has failed on all members"
                            .formatted(~agreed.getLong(0))));
        }
        if (agreed.getLong(CALL) == 0) {
            throw new GexException(clientState.message(call, "some members have called shrink, and others agree"));
        }
        BitSet gone = failedIn(agreed);
        if (gone.get(group.rank())) {
            throw new GexException(clientState.message(call, "the other members have taken this rank for failed"));
        }
        return new Agreement(
                agreed.getLong(FLAGS),
                gone.stream().map(group::jobRankOf).distinct().sorted().boxed().toList());
    }

    /** Returns the team of the survivors, once {@link #agreement} has succeeded. */
    Group newTeam() {
        Span agreed = Objects.requireNonNull(decision);
        BitSet gone = failedIn(agreed);
        int[] kept = IntStream.range(0, group.size())
                .filter(member -> !gone.get(member))
                .toArray();
        return new Group(
                agreed.getLong(0),
                group.rank() - gone.get(0, group.rank()).cardinality(),
                IntStream.of(kept).map(group::jobRankOf).toArray(),
                IntStream.of(kept).map(group::endpointOf).toArray());
    }

    @Override
    int advance() {
        if (forgotten) {
            return 0;
        }
        while (failuresSeen < clientState.failedPeers().size()) {
            markFailed(clientState.failedPeers().get(failuresSeen++));
        }
        if (leader != failed.nextClearBit(0)) {
            turnTo(failed.nextClearBit(0));
        }
        if (!waiting) {
            return 0;
        }
        if (leader == group.rank() ? lead() : follow()) {
            waiting = false;
            if (!completion.isDone()) {
                completion.arrive(null);
            }
            return 1;
        }
        AbortCause abortCause = channel.matchTable().abortCauseOf(sequence);
        if (abortCause != null) {
            abort(abortCause.toException(clientState, call));
        }
        return abortCause == null ? 0 : 1;
    }

    @Override
    boolean isIdle() {
        return !waiting;
    }

    @Override
    void watchAwaited() {
        // After an interrupt several shrinks are pending, and the member may have begun none.
        // Only a watch for the first makes it take notice, and one watch serves them all.
        forEachAwaited(member -> channel.watch(member, 0, established));
    }

    @Override
    long oldest() {
        return completion.isDone() ? Deadline.NONE : sequence;
    }

    @Override
    void timeOut(AbortCause cause) {
        completion.arrive(cause.toException(clientState, call));
    }

    @Override
    void abort(GexException cause) {
        waiting = false;
        if (!completion.isDone()) {
            completion.arrive(cause);
        }
    }

    @Override
    void describe(Consumer<String> lines) {
        lines.accept(describeWait(call, this::forEachAwaited));
    }

    private void forEachAwaited(IntConsumer action) {
        awaited.forEach(request -> action.accept(request.from()));
    }

    /** Messages are tagged with the leader that they are to or from. */
    private void turnTo(int newLeader) {
        leader = newLeader;
        waiting = true;
        awaited.clear();
        if (leader == group.rank()) {
            for (int member = leader + 1; member < group.size(); member++) {
                awaited.add(channel.matchTable().expect(sequence, member, leader, null, null));
            }
        } else {
            awaited.add(channel.matchTable().expect(sequence, leader, leader, null, null));
            send(leader, decision == null ? encode(UNDECIDED) : decision);
        }
    }

    private boolean follow() {
        ReceiveRequest verdict = awaited.get(0);
        if (verdict.hasArrived() && decision == null) {
            decision = verdict.bytes();
        }
        return verdict.hasArrived();
    }

    private boolean lead() {
        for (ReceiveRequest report : awaited) {
            // An earlier leader may have decided without a member that has failed, so its messages are ignored.
            if (report.hasArrived() && !failed.get(report.from())) {
                failed.or(failedIn(report.bytes()));
                failed.clear(group.rank());
                flags &= report.bytes().getLong(FLAGS);
                callBit &= report.bytes().getLong(CALL);
                if (decision == null && report.bytes().getLong(0) != UNDECIDED) {
                    decision = report.bytes();
                }
            }
        }
        awaited.removeIf(report -> report.hasArrived() || failed.get(report.from()));
        if (!awaited.isEmpty()) {
            return false;
        }
        if (decision == null) {
            decision = encode(collectives.context().newTeamId());
        }
        for (int member = leader + 1; member < group.size(); member++) {
            // A member that only others believe to have failed is told too, or it would wait for ever.
            if (!clientState.hasFailed(group.jobRankOf(member))) {
                send(member, decision);
            }
        }
        return true;
    }

    private void send(int member, Span bytes) {
        channel.send(member, sequence, leader, bytes, channel.newSends(Span.EMPTY));
    }

    private void markFailed(int jobRank) {
        for (int member = 0; member < group.size(); member++) {
            if (group.jobRankOf(member) == jobRank && member != group.rank()) {
                failed.set(member);
            }
        }
    }

    private Span encode(long id) {
        Span bits = Span.of(Memory.of(failed.toByteArray()));
        Span bytes = Scratch.of(FAILED + bits.size());
        bytes.putLong(0, id);
        bytes.putLong(FLAGS, flags);
        bytes.putLong(CALL, callBit);
        bits.copyTo(0, bytes, FAILED, bits.size());
        return bytes;
    }

    private static BitSet failedIn(Span bytes) {
        return BitSet.valueOf(bytes.asByteBuffer(FAILED, (int) bytes.size() - FAILED));
    }
}
