package dev.gex.internal.rma;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.Events;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.spi.Setting;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Put and get on one team. Each form first tries a plain copy, which takes no lock. Anything else, errors included,
 * goes to {@link #start}.
 */
public final class TeamRma implements Rma {
    private final ProgressEngine engine;
    private final Transfers transfers;
    private final Batches batches;
    private final boolean counting;
    private final Group group;
    private final Targets targets;
    private final SegmentView[] views;

    public TeamRma(ProgressEngine engine, Transfers transfers, Group group, Targets targets) {
        this.engine = engine;
        this.transfers = transfers;
        this.batches = transfers.batches();
        this.counting = transfers.context().settings().get(Setting.STATS);
        this.group = group;
        this.targets = counting ? targets.uncached() : targets;
        this.views = this.targets.cache();
    }

    @Override
    public void put(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        if (!tryCopyOut(rank, remoteAddress, Span.of(memory), offset, nbytes)) {
            start(RmaVariant.PUT, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER)
                    .await();
        }
    }

    @Override
    public Event putNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        return putNb(rank, remoteAddress, memory, offset, nbytes, LocalCompletion.NOW);
    }

    @Override
    public Event putNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local) {
        forbid(RmaVariant.PUT_NB, local, LocalCompletion.GROUP);
        return tryCopyOut(rank, remoteAddress, Span.of(memory), offset, nbytes)
                ? Events.DONE
                : start(RmaVariant.PUT_NB, rank, remoteAddress, memory, offset, nbytes, local);
    }

    @Override
    public void putNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        putNbi(rank, remoteAddress, memory, offset, nbytes, LocalCompletion.NOW);
    }

    @Override
    public void putNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local) {
        forbid(RmaVariant.PUT_NBI, local, LocalCompletion.EVENT);
        if (!tryCopyOut(rank, remoteAddress, Span.of(memory), offset, nbytes)) {
            start(RmaVariant.PUT_NBI, rank, remoteAddress, memory, offset, nbytes, local);
        }
    }

    @Override
    public @Nullable Event tryPutNb(
            int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local) {
        forbid(RmaVariant.TRY_PUT_NB, local, LocalCompletion.GROUP);
        return tryCopyOut(rank, remoteAddress, Span.of(memory), offset, nbytes)
                ? Events.DONE
                : tryStart(RmaVariant.TRY_PUT_NB, rank, remoteAddress, memory, offset, nbytes, local);
    }

    @Override
    public boolean tryPutNbi(
            int rank, long remoteAddress, Memory memory, long offset, long nbytes, LocalCompletion local) {
        forbid(RmaVariant.TRY_PUT_NBI, local, LocalCompletion.EVENT);
        return tryCopyOut(rank, remoteAddress, Span.of(memory), offset, nbytes)
                || tryStart(RmaVariant.TRY_PUT_NBI, rank, remoteAddress, memory, offset, nbytes, local) != null;
    }

    @Override
    public void get(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        if (!tryCopyIn(rank, remoteAddress, Span.of(memory), offset, nbytes)) {
            start(RmaVariant.GET, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER)
                    .await();
        }
    }

    @Override
    public Event getNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        return tryCopyIn(rank, remoteAddress, Span.of(memory), offset, nbytes)
                ? Events.DONE
                : start(RmaVariant.GET_NB, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER);
    }

    @Override
    public void getNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        if (!tryCopyIn(rank, remoteAddress, Span.of(memory), offset, nbytes)) {
            start(RmaVariant.GET_NBI, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER);
        }
    }

    @Override
    public @Nullable Event tryGetNb(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        return tryCopyIn(rank, remoteAddress, Span.of(memory), offset, nbytes)
                ? Events.DONE
                : tryStart(RmaVariant.TRY_GET_NB, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER);
    }

    @Override
    public boolean tryGetNbi(int rank, long remoteAddress, Memory memory, long offset, long nbytes) {
        return tryCopyIn(rank, remoteAddress, Span.of(memory), offset, nbytes)
                || tryStart(RmaVariant.TRY_GET_NBI, rank, remoteAddress, memory, offset, nbytes, LocalCompletion.DEFER)
                        != null;
    }

    @Override
    public void putValue(int rank, long remoteAddress, long value, int nbytes) {
        store(RmaVariant.PUT_VALUE, rank, remoteAddress, value, nbytes).await();
    }

    @Override
    public Event putValueNb(int rank, long remoteAddress, long value, int nbytes) {
        return store(RmaVariant.PUT_VALUE_NB, rank, remoteAddress, value, nbytes);
    }

    @Override
    public void putValueNbi(int rank, long remoteAddress, long value, int nbytes) {
        store(RmaVariant.PUT_VALUE_NBI, rank, remoteAddress, value, nbytes);
    }

    @Override
    public long getValue(int rank, long remoteAddress, int nbytes) {
        checkWidth(RmaVariant.GET_VALUE, nbytes);
        SegmentView view = cached(rank);
        if (view.holdsDirectly(remoteAddress, nbytes, false) && !engine.isRestricted()) {
            long value = Raw.getValue(view.localAddress(remoteAddress), nbytes);
            view.endLoad(engine, "getValue");
            return value;
        }
        long[] value = new long[1];
        start(RmaVariant.GET_VALUE, rank, remoteAddress, Memory.of(value), 0, nbytes, LocalCompletion.DEFER)
                .await();
        return value[0];
    }

    @Override
    public void fence() {
        engine.implicit().fence();
        VarHandle.fullFence();
    }

    private Event store(RmaVariant call, int rank, long remoteAddress, long value, int nbytes) {
        checkWidth(call, nbytes);
        SegmentView view = cached(rank);
        if (view.holdsDirectly(remoteAddress, nbytes, true) && !engine.isRestricted()) {
            VarHandle.releaseFence();
            Raw.putValue(view.localAddress(remoteAddress), value, nbytes);
            Reference.reachabilityFence(view);
            return Events.DONE;
        }
        check(call, rank);
        SegmentView target = targets.require(call.operation, rank, remoteAddress, nbytes, true);
        if (target.isDirect() || !transfers.isBatched(call, target, nbytes)) {
            return start(call, rank, remoteAddress, Memory.of(new long[] {value}), 0, nbytes, LocalCompletion.DEFER);
        }
        long record = BatchFrame.record(call, nbytes, remoteAddress - target.address());
        CompletionCounter counter = call.newCounter(engine, call.operation, EventCategory.PUT);
        return Objects.requireNonNull(batches.start(call, counter, target, record, value, 0, Span.EMPTY, 0));
    }

    /** A word gets a call of its own, in which the compiler folds the size into every check. */
    private boolean tryCopyOut(int rank, long remoteAddress, Span source, long offset, long nbytes) {
        return nbytes == Long.BYTES
                ? tryCopyOut(cached(rank), remoteAddress, source, offset, Long.BYTES)
                : tryCopyOut(cached(rank), remoteAddress, source, offset, nbytes);
    }

    private boolean tryCopyIn(int rank, long remoteAddress, Span target, long offset, long nbytes) {
        return nbytes == Long.BYTES
                ? tryCopyIn(cached(rank), remoteAddress, target, offset, Long.BYTES)
                : tryCopyIn(cached(rank), remoteAddress, target, offset, nbytes);
    }

    private boolean tryCopyOut(SegmentView view, long remoteAddress, Span source, long offset, long nbytes) {
        if (!isPlainCopy(view, remoteAddress, source, offset, nbytes, true)) {
            return false;
        }
        copyOut(view, remoteAddress, source, offset, nbytes);
        return true;
    }

    private boolean tryCopyIn(SegmentView view, long remoteAddress, Span target, long offset, long nbytes) {
        if (!isPlainCopy(view, remoteAddress, target, offset, nbytes, false) || target.isReadOnly()) {
            return false;
        }
        copyIn(view, remoteAddress, target, offset, nbytes);
        return true;
    }

    private SegmentView cached(int rank) {
        return Targets.cached(views, rank);
    }

    /** The fence keeps a put that is complete before the next: a flag put after its data is seen after it. */
    private static void copyOut(SegmentView view, long remoteAddress, Span source, long offset, long nbytes) {
        VarHandle.releaseFence();
        source.copyToAddress(offset, view.localAddress(remoteAddress), nbytes);
        Reference.reachabilityFence(view);
    }

    private void copyIn(SegmentView view, long remoteAddress, Span target, long offset, long nbytes) {
        target.copyFromAddress(offset, view.localAddress(remoteAddress), nbytes);
        view.endLoad(engine, "get");
    }

    private boolean isPlainCopy(
            SegmentView view, long remoteAddress, Span local, long offset, long nbytes, boolean put) {
        return view.holdsDirectly(remoteAddress, nbytes, put)
                && local.holds(offset, nbytes)
                && !local.overlaps(offset, view.localAddress(remoteAddress), nbytes)
                && !engine.isRestricted();
    }

    private Event start(
            RmaVariant call,
            int rank,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            LocalCompletion local) {
        return Objects.requireNonNull(tryStart(call, rank, remoteAddress, memory, offset, nbytes, local));
    }

    /** Checks a transfer and starts it. Returns null only for a call that may not wait. */
    private @Nullable Event tryStart(
            RmaVariant call,
            int rank,
            long remoteAddress,
            Memory memory,
            long offset,
            long nbytes,
            LocalCompletion local) {
        String operation = call.operation;
        Span span = Span.of(memory);
        check(call, rank);
        Targets.checkLocal(engine.state(), operation, span, offset, nbytes, !call.put);
        if (nbytes == 0) {
            return Events.DONE;
        }
        SegmentView view = targets.require(operation, rank, remoteAddress, nbytes, call.put);
        Targets.checkApart(engine.state(), operation, view, remoteAddress, span, offset, nbytes);
        if (view.isDirect()) {
            // The first use of a mapped segment comes here, and so does each while they are being counted.
            if (call.put) {
                copyOut(view, remoteAddress, span, offset, nbytes);
            } else {
                copyIn(view, remoteAddress, span, offset, nbytes);
            }
            if (counting) {
                transfers.count(call.put, view, nbytes);
            }
            return Events.DONE;
        }
        if (transfers.isBatched(call, view, nbytes)) {
            long record = BatchFrame.record(call, (int) nbytes, remoteAddress - view.address());
            CompletionCounter counter = transfers.newCounter(call, operation, local);
            return batches.start(call, counter, view, record, 0, 0, span, offset);
        }
        return transfers.start(call, new Transfer.Range(view, remoteAddress, span, offset, nbytes), local);
    }

    private void check(RmaVariant call, int rank) {
        call.checkAllowed(engine, call.operation);
        engine.state().check(call.operation, group.check(call.operation, rank));
    }

    private void forbid(RmaVariant call, LocalCompletion local, LocalCompletion forbidden) {
        if (local == forbidden || local == null) {
            call.checkLocalCompletion(engine, call.operation, local);
        }
    }

    private void checkWidth(RmaVariant call, int nbytes) {
        if (nbytes < 1 || nbytes > Long.BYTES) {
            throw new IllegalArgumentException(
                    engine.state().message(call.operation, "a value of " + nbytes + " bytes is outside 1 to 8"));
        }
    }
}
