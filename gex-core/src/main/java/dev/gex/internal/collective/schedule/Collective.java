package dev.gex.internal.collective.schedule;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Reduction;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;

/**
 * One pending collective on one rank: first the all-reduce of the headers, and then a schedule for any data that did
 * not fit in it.
 */
public final class Collective {
    private final ProgressEngine engine;
    private final TeamChannel channel;
    private final String call;
    private final Signature signature;
    private final long sequence;
    private final Schedule schedule;
    private final Completion completion;
    private final @Nullable Object recording;
    private Span contribution = Span.EMPTY;
    private Reduction.Operator operator = Collective::overlay;
    private @Nullable Consumer<Span> onResult;
    private @Nullable HeaderAllReduce header;
    private @Nullable GexException refusal;
    private boolean headerDone;
    private boolean done;

    public Collective(
            ProgressEngine engine, TeamChannel channel, String call, Signature signature, long sequence, Span source) {
        this.engine = engine;
        this.channel = channel;
        this.call = call;
        this.signature = signature;
        this.sequence = sequence;
        this.schedule = new Schedule(channel, sequence, source);
        this.completion = new Completion(engine, call);
        this.recording = isRecorded() ? CollectiveEvent.start() : null;
        completion.expect();
    }

    /** Says whether collectives are being recorded. The event's class is not loaded unless the recorder runs. */
    public static boolean isRecorded() {
        return FlightRecorder.isInitialized() && CollectiveEvent.isWanted();
    }

    /** Says whether {@code count} blocks of {@code nbytes} can travel with the header. */
    public static boolean fits(long count, long nbytes) {
        return nbytes <= Contribution.MAX_PAYLOAD / count;
    }

    /** Returns this rank's number in the team. */
    public int rank() {
        return channel.group().rank();
    }

    /** Returns the size of the team. */
    public int teamSize() {
        return channel.group().size();
    }

    public String call() {
        return call;
    }

    public long sequence() {
        return sequence;
    }

    /** Returns the schedule that runs after the headers have been compared. */
    public Schedule schedule() {
        return schedule;
    }

    public Completion completion() {
        return completion;
    }

    /** Sends bytes with the header, and passes the combination of all ranks' bytes to {@code result}. */
    public void contribute(Span bytes, Reduction.Operator how, Consumer<Span> result) {
        contribution = bytes;
        operator = how;
        onResult = result;
    }

    /** Sends this rank's part, at {@code offset}, of {@code total} bytes that are gathered with the headers. */
    public void contribute(Span part, long offset, long total, Consumer<Span> result) {
        Span whole = Scratch.of(total);
        part.copyTo(0, whole, offset, part.size());
        contribute(whole, operator, result);
    }

    /** Returns a reduction's operator in a form that may be called from a step. */
    public Reduction.Operator operatorOf(Reduction reduction) {
        Reduction.Operator given = reduction.operator();
        if (given instanceof BuiltInReduction) {
            return given;
        }
        return (left, right) -> {
            engine.runCallback("the operator of " + call, () -> given.combine(left, right));
            // If the operator threw, its partial result must not reach another rank.
            engine.state().checkJob(call);
        };
    }

    public boolean isHeaderDone() {
        return headerDone;
    }

    public boolean isDone() {
        return done;
    }

    /**
     * Advances as far as possible, and returns the work done. All earlier collectives must have finished their headers.
     */
    public int advance(NodeGroup node) {
        int work = headerDone ? 0 : advanceHeader(node);
        if (headerDone) {
            work += schedule.advance();
            if (schedule.isDone()) {
                end(refusal);
                work++;
            }
        }
        return work;
    }

    /** Reports the team ranks that this one is waiting for. */
    public void forEachAwaited(IntConsumer action) {
        if (headerDone) {
            schedule.forEachAwaited(action);
        } else if (header != null) {
            header.schedule().forEachAwaited(action);
        }
    }

    /** Ends the collective with an error that every rank detects by itself. Sends already started still complete. */
    public void refuse(String problem) {
        schedule.clear();
        refusal = new GexException(engine.state().message(call, problem));
    }

    public void fail(GexException cause) {
        schedule.cancel();
        end(cause);
    }

    @Override
    public String toString() {
        return signature.kind() == CollectiveKind.EXCHANGE ? call : signature.toString();
    }

    private int advanceHeader(NodeGroup node) {
        if (header == null) {
            Span mine = Contribution.of(signature, rank(), schedule.source(contribution));
            header = new HeaderAllReduce(node, new Schedule(channel, sequence, Span.EMPTY), sequence, mine, operator);
        }
        int work = header.schedule().advance();
        if (!header.schedule().isDone()) {
            return work;
        }
        headerDone = true;
        if (Contribution.isConflict(header.result())) {
            refuse(Contribution.describeConflict(header.result()));
        } else if (onResult != null) {
            onResult.accept(Contribution.payload(header.result()));
        }
        return work + 1;
    }

    private void end(@Nullable GexException failure) {
        if (recording != null) {
            Group group = channel.group();
            CollectiveEvent.finish(
                    recording, call, signature, group, engine.state().rank(), failure != null);
        }
        done = true;
        completion.arrive(failure);
    }

    /** Combines blocks in which each byte is set by at most one rank. */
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
