package dev.gex.internal.collective;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Reduction;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/** One pending collective on one member: first a meeting, and then a plan for whatever data did not fit in that. */
final class Collective {
    private final ProgressEngine engine;
    private final TeamChannel channel;
    private final String call;
    private final Signature signature;
    private final long sequence;
    private final Schedule plan;
    private final Completion completion;
    private final @Nullable Object recording;
    private Span contribution = Span.EMPTY;
    private Reduction.Operator operator = Collective::overlay;
    private @Nullable Consumer<Span> onOutcome;
    private @Nullable HeaderAllReduce meeting;
    private @Nullable GexException refusal;
    private boolean met;
    private boolean over;

    Collective(
            ProgressEngine engine, TeamChannel channel, String call, Signature signature, long sequence, Span source) {
        this.engine = engine;
        this.channel = channel;
        this.call = call;
        this.signature = signature;
        this.sequence = sequence;
        this.plan = new Schedule(channel, sequence, source);
        this.completion = new Completion(engine, call);
        this.recording = isRecorded() ? CollectiveEvent.start() : null;
        completion.expect();
    }

    /** Says whether collectives are being recorded. The event's class is not loaded unless the recorder runs. */
    static boolean isRecorded() {
        return FlightRecorder.isInitialized() && CollectiveEvent.isWanted();
    }

    /** Says whether {@code count} blocks of {@code nbytes} fit in a meeting. */
    static boolean fits(long count, long nbytes) {
        return nbytes <= Contribution.MAX_PAYLOAD / count;
    }

    /** Returns the rank of this member. */
    int me() {
        return channel.group().rank();
    }

    /** Returns the size of the team. */
    int members() {
        return channel.group().size();
    }

    String call() {
        return call;
    }

    long sequence() {
        return sequence;
    }

    /** Returns the plan that is followed after the meeting. */
    Schedule plan() {
        return plan;
    }

    Completion completion() {
        return completion;
    }

    /** Brings bytes to the meeting, and has {@code outcome} called with the combination of all members'. */
    void contribute(Span bytes, Reduction.Operator how, Consumer<Span> outcome) {
        contribution = bytes;
        operator = how;
        onOutcome = outcome;
    }

    /** Fills in the part at {@code offset} of {@code total} bytes that the members put together in the meeting. */
    void contribute(Span part, long offset, long total, Consumer<Span> outcome) {
        Span whole = Scratch.of(total);
        part.copyTo(0, whole, offset, part.size());
        contribute(whole, operator, outcome);
    }

    /** Returns a reduction's operator in a form that may be called from a step. */
    Reduction.Operator operatorOf(Reduction reduction) {
        Reduction.Operator given = reduction.operator();
        if (given instanceof BuiltInReduction) {
            return given;
        }
        return (left, right) -> {
            engine.runCallback("the operator of " + call, () -> given.combine(left, right));
            // If it threw, what it left behind must reach no other member.
            engine.state().checkJob(call);
        };
    }

    boolean hasMet() {
        return met;
    }

    boolean isOver() {
        return over;
    }

    /** Does what can be done, and returns how much that was. The team's earlier collectives must all have met. */
    int advance(NodeGroup cell) {
        int work = met ? 0 : meet(cell);
        if (met) {
            work += plan.advance();
            if (plan.isDone()) {
                end(refusal);
                work++;
            }
        }
        return work;
    }

    /** Reports the members that this one is waiting for. */
    void forEachAwaited(IntConsumer action) {
        if (met) {
            plan.forEachAwaited(action);
        } else if (meeting != null) {
            meeting.plan().forEachAwaited(action);
        }
    }

    /** Ends the collective with a problem that every member finds for itself. Other members still get what is sent. */
    void refuse(String problem) {
        plan.clear();
        refusal = new GexException(engine.state().message(call, problem));
    }

    void fail(GexException cause) {
        plan.cancel();
        end(cause);
    }

    @Override
    public String toString() {
        return signature.kind() == CollectiveKind.EXCHANGE ? call : signature.toString();
    }

    private int meet(NodeGroup cell) {
        if (meeting == null) {
            Span entry = Contribution.of(signature, me(), plan.source(contribution));
            meeting = new HeaderAllReduce(cell, new Schedule(channel, sequence, Span.EMPTY), sequence, entry, operator);
        }
        int work = meeting.plan().advance();
        if (!meeting.plan().isDone()) {
            return work;
        }
        met = true;
        if (Contribution.isConflict(meeting.outcome())) {
            refuse(Contribution.describeConflict(meeting.outcome()));
        } else if (onOutcome != null) {
            onOutcome.accept(Contribution.payload(meeting.outcome()));
        }
        return work + 1;
    }

    private void end(@Nullable GexException failure) {
        if (recording != null) {
            Group group = channel.group();
            CollectiveEvent.finish(
                    recording, call, signature, group, engine.state().rank(), failure != null);
        }
        over = true;
        completion.arrive(failure);
    }

    /** Combines blocks in which each byte is set by at most one member. */
    private static void overlay(Memory left, Memory right) {
        long at = 0;
        for (; at + Long.BYTES <= right.size(); at += Long.BYTES) {
            right.putLong(at, left.getLong(at) | right.getLong(at));
        }
        for (; at < right.size(); at++) {
            right.putByte(at, (byte) (left.getByte(at) | right.getByte(at)));
        }
    }
}
