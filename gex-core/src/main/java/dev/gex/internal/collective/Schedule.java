package dev.gex.internal.collective;

import dev.gex.internal.memory.Span;
import java.util.ArrayDeque;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One member's part in one phase of a collective: steps that are taken in order, each when what it waits for has
 * arrived. A step may add more. Sending never holds up a later step, but the plan is not done until all has left.
 */
final class Schedule {
    private final TeamChannel channel;
    private final long sequence;
    private final ArrayDeque<Step> steps = new ArrayDeque<>();
    private final SourceBuffer source;
    private final CollectiveTransport.Departures departures;

    private record Step(@Nullable Awaited awaited, @Nullable Runnable action) {}

    /** Makes an empty plan, which may read the user's {@code source}. */
    Schedule(TeamChannel channel, long sequence, Span source) {
        this.source = new SourceBuffer(source);
        this.departures = new CollectiveTransport.Departures(this.source);
        this.channel = channel;
        this.sequence = sequence;
    }

    /** Adds a step that waits. */
    void await(Awaited awaited) {
        steps.add(new Step(awaited, null));
    }

    /** Adds a step that acts. */
    void then(Runnable action) {
        steps.add(new Step(null, action));
    }

    /** Adds a step that waits for a parcel, whose bytes later steps may keep and change. */
    ReceiveRequest receive(int from, int tag) {
        ReceiveRequest parcel = channel.mailbox().expect(sequence, from, tag, null);
        await(parcel);
        return parcel;
    }

    /**
     * Adds a step that waits for a parcel to land in {@code target}. That may happen before any earlier step is taken.
     * Only for plans that are drawn up before the collective's meeting.
     */
    void receive(int from, int tag, Span target) {
        await(channel.mailbox().expect(sequence, from, tag, target));
    }

    /** Adds a step that sends what {@code bytes} will hold by then. */
    void send(int to, int tag, Span bytes) {
        then(() -> sendNow(to, tag, bytes));
    }

    /** Does {@link #send} for bytes that may be a part of the user's source. */
    void sendSource(int to, int tag, Span part) {
        then(() -> sendNow(to, tag, source(part)));
    }

    /** Adds a step that copies bytes that may be a part of the user's source. */
    void copySource(Span part, Span to) {
        then(() -> Scratch.copy(source(part), to));
    }

    /** Returns where a step is to read bytes that may be a part of the user's source. */
    Span source(Span part) {
        return source.locate(part);
    }

    /** Goes on from a copy of the user's source. */
    void releaseSource() {
        channel.copySource(departures);
    }

    /** Sends from within a step. */
    void sendNow(int to, int tag, Span bytes) {
        channel.send(to, sequence, tag, bytes, departures);
    }

    /** Takes the steps that can be taken, and returns how many. */
    int advance() {
        int taken = 0;
        for (Step step;
                (step = steps.peek()) != null
                        && (step.awaited() == null || step.awaited().hasArrived()); ) {
            steps.remove();
            if (step.action() != null) {
                step.action().run();
            }
            taken++;
        }
        return taken;
    }

    boolean isDone() {
        return steps.isEmpty() && departures.haveLeft();
    }

    /** Reports the sender of everything that is still awaited. */
    void forEachAwaited(IntConsumer action) {
        for (Step step : steps) {
            if (step.awaited() != null && !step.awaited().hasArrived()) {
                action.accept(step.awaited().from());
            }
        }
    }

    /** Drops the remaining steps, and what the collective still expects to receive. */
    void clear() {
        steps.clear();
        channel.mailbox().forget(sequence);
    }

    /** Ends the plan, so that it touches the user's memory no more. */
    void cancel() {
        clear();
        channel.cancel(departures);
    }
}
