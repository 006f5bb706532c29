package dev.gex.internal.collective.schedule;

import dev.gex.internal.collective.transport.Awaited;
import dev.gex.internal.collective.transport.CollectiveTransport;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.collective.transport.SendGroup;
import dev.gex.internal.collective.transport.TeamChannel;
import dev.gex.internal.memory.Span;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One rank's part in one phase of a collective: steps that run in order, each once what it waits for has arrived. A
 * step may add more. A send never delays a later step, but the schedule is not done until all its sends are.
 */
public final class Schedule {
    /**
     * Steps stop for a poll once they have sent or copied so many bytes. What arrives is then handled while it is in the
     * cache, and the conduit's buffers come back before more are taken. Over udp, that saves a tenth of a large collective's time.
     */
    private static final int BURST = 4 * CollectiveTransport.PIECE;

    private final TeamChannel channel;
    private final long sequence;
    private final ArrayDeque<Step> steps = new ArrayDeque<>();
    private final SendGroup sends;
    private long moved;

    private record Step(@Nullable Awaited awaited, @Nullable Runnable action) {
        boolean isReady() {
            return awaited == null || awaited.hasArrived();
        }
    }

    /** Makes an empty schedule, which may read the user's {@code source}. */
    Schedule(TeamChannel channel, long sequence, Span source) {
        this.sends = channel.newSends(source);
        this.channel = channel;
        this.sequence = sequence;
    }

    /** Adds a step that waits. */
    void await(Awaited awaited) {
        steps.add(new Step(awaited, null));
    }

    /** Adds a step that acts. */
    public void then(Runnable action) {
        steps.add(new Step(null, action));
    }

    /** Adds a step that waits for a message, whose bytes later steps may keep and change. */
    public ReceiveRequest receive(int from, int tag) {
        ReceiveRequest request = channel.matchTable().expect(sequence, from, tag, null, null);
        await(request);
        return request;
    }

    /**
     * Adds a step that waits for a message to land in {@code target}. That may happen before any earlier step is taken.
     * Only for schedules that are drawn up before the collective's header phase.
     */
    public void receive(int from, int tag, Span target) {
        await(channel.matchTable().expect(sequence, from, tag, target, null));
    }

    /** Does the same for a message of one frame, which {@code sink} reads where it lies and must not keep. */
    public void consume(int from, int tag, Consumer<Span> sink) {
        await(channel.matchTable().expect(sequence, from, tag, null, sink));
    }

    /** Adds a step that sends what {@code bytes} will hold by then. */
    public void send(int to, int tag, Span bytes) {
        then(() -> sendNow(to, tag, bytes));
    }

    /** Does {@link #send} for bytes that may be a part of the user's source. */
    public void sendSource(int to, int tag, Span part) {
        then(() -> sendNow(to, tag, source(part)));
    }

    /** Adds a step that copies bytes that may be a part of the user's source. */
    public void copySource(Span part, Span to) {
        then(() -> {
            moved += part.size();
            Scratch.copy(source(part), to);
        });
    }

    /** Returns where a step is to read bytes that may be a part of the user's source. */
    public Span source(Span part) {
        return sends.locate(part);
    }

    /** Continues from a copy of the user's source. */
    public void releaseSource() {
        sends.copySource();
    }

    /** Sends from within a step. */
    public void sendNow(int to, int tag, Span bytes) {
        moved += bytes.size();
        channel.send(to, sequence, tag, bytes, sends);
    }

    /** Takes the steps that can be taken, and returns how many. */
    int advance() {
        int taken = 0;
        for (moved = 0; moved < BURST && !steps.isEmpty() && steps.element().isReady(); taken++) {
            Runnable action = steps.remove().action();
            if (action != null) {
                action.run();
            }
        }
        return taken;
    }

    boolean isDone() {
        return steps.isEmpty() && sends.haveLeft();
    }

    /** Reports the sender of everything that is still awaited. */
    void forEachAwaited(IntConsumer action) {
        for (Step step : steps) {
            if (step.awaited() != null && !step.isReady() && step.awaited().from() != Awaited.NOBODY) {
                action.accept(step.awaited().from());
            }
        }
    }

    /** Drops the remaining steps, and what the collective still expects to receive. */
    public void clear() {
        steps.clear();
        channel.matchTable().forget(sequence);
    }

    /** Ends the schedule, after which it never touches the user's memory. */
    public void cancel() {
        clear();
        sends.cancel();
    }
}
