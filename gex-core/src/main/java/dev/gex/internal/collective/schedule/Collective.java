package dev.gex.internal.collective.schedule;

import dev.gex.GexException;
import dev.gex.Reduction;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.reduction.Combiner;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Recorder;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.ProgressEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One pending collective on one rank: first the all-reduce of the headers, and then a schedule for any data that did
 * not fit in it.
 */
public final class Collective {
    private final TeamContext team;
    private final ProgressEngine engine;
    private final TeamChannel channel;
    private final String call;
    private final Signature signature;
    private final long sequence;
    private final Schedule schedule;
    private final Completion completion;
    private final @Nullable Object recording;
    private final List<Span> borrowed = new ArrayList<>();
    private Span contribution = Span.EMPTY;
    private Reduction.@Nullable Operator operator;
    private @Nullable Consumer<Span> onResult;
    private @Nullable HeaderAllReduce header;
    private @Nullable GexException refusal;
    private boolean headerDone;
    private boolean done;

    public Collective(TeamContext team, String call, Signature signature, long sequence, Span source) {
        this.team = team;
        this.engine = team.engine();
        this.channel = team.channel();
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
        return Recorder.isOn() && CollectiveEvent.isWanted();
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

    /**
     * Sends bytes with the header, and passes the combination of all ranks' bytes to {@code result}. With no operator they
     * are concatenated, in rank order by neighbourhood.
     */
    public void contribute(Span bytes, Reduction.@Nullable Operator how, Consumer<Span> result) {
        contribution = bytes;
        operator = how;
        onResult = result;
    }

    /** Returns working memory with undefined contents, which is reused once the collective ends. Users must never see it. */
    public Span borrow(long nbytes) {
        Span buffer = team.buffers().take(nbytes);
        borrowed.add(buffer);
        return buffer;
    }

    /** Returns {@code source}, or a borrowed copy of it if writing to {@code destination} would change it. */
    public Span apart(Span source, Span destination) {
        if (!Scratch.overlap(source, destination)) {
            return source;
        }
        Span copy = borrow(source.size());
        Scratch.copy(source, copy);
        return copy;
    }

    public Combiner combiner() {
        return team.combiner();
    }

    /** Returns a reduction's operator in a form that may be called from a step. */
    public Reduction.Operator operatorOf(Reduction reduction) {
        Reduction.Operator given = reduction.operator();
        if (given instanceof BuiltInReduction builtIn) {
            return (left, right) -> combiner().combine(builtIn, Span.of(left), Span.of(right), Span.of(right));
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
    public int advance() {
        int work = headerDone ? 0 : advanceHeader();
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

    private int advanceHeader() {
        if (header == null) {
            Span mine = Contribution.of(signature, rank(), schedule.source(contribution));
            header = new HeaderAllReduce(
                    team.node(), new Schedule(channel, sequence, Span.EMPTY), sequence, mine, operator);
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
        borrowed.forEach(team.buffers()::give);
        done = true;
        completion.arrive(failure);
    }
}
