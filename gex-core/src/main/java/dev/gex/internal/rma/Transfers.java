package dev.gex.internal.rma;

import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.Events;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.CmaImport;
import dev.gex.internal.segment.Mechanism;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.OperationGroup;
import dev.gex.internal.wire.Operations;
import dev.gex.internal.wire.SendCounters.Kind;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.NativeRma;
import dev.gex.spi.Setting;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts the transfers that are not plain copies, and sees to their local completion. One for each client. */
public final class Transfers {
    /** Counts the atomics that the conduit does. Guarded by the router's lock. */
    public final Counter nativeAtomics;

    private final ClientContext context;
    private final ProgressEngine engine;
    private final FrameRouter router;
    private final Operations operations;
    private final Batches batches;
    private final boolean batchesNative;
    private final @Nullable NativeRma nativeRma;
    private final long leastSingleCopy;
    private final Counter singleCopies;
    private final Counter singleCopyBytes;
    private final Counter singleCopiesBypassed;

    public Transfers(ClientContext context) {
        this.context = context;
        this.engine = context.engine();
        this.router = context.router();
        this.operations = context.operations();
        this.nativeRma = router.nativeRma().orElse(null);
        this.batches = new Batches(context);
        this.batchesNative = nativeRma != null
                && nativeRma.isEmulated()
                && !context.settings().get(Setting.RMA_EMULATED);
        this.leastSingleCopy = context.settings().get(Setting.RMA_SINGLE_COPY);
        this.singleCopies = context.counters().counter("rma.single.copy.transfers");
        this.singleCopyBytes = context.counters().counter("rma.single.copy.bytes");
        this.singleCopiesBypassed = context.counters().counter("rma.single.copy.bypassed");
        this.nativeAtomics = context.counters().counter("atomic.native");
        Transfer.serve(context);
    }

    public Batches batches() {
        return batches;
    }

    /** Says whether batches take the place of the conduit's own small transfers and atomics. */
    public boolean batchesNative() {
        return batchesNative;
    }

    /** Says whether a transfer of so many bytes on a segment that is not mapped joins a batch. */
    boolean isBatched(RmaVariant call, SegmentView view, long nbytes) {
        if (nbytes > Batches.LARGEST || view.mechanism() == Mechanism.SINGLE_COPY) {
            return false;
        }
        // For a single operation the conduit's own RMA is quicker: 9 against 10 microseconds
        // over TCP. But it allocates.
        return view.mechanism() != Mechanism.NATIVE
                || (batchesNative
                        && (call.implicit || !engine.implicit().unfenced().isDone()));
    }

    /**
     * Starts a checked transfer of at least one byte, as {@link #run} does. Returns null, having done nothing, if the call
     * is a {@code try} form and the transfer cannot start at once.
     */
    @Nullable
    Event start(RmaVariant call, Transfer.Range range, LocalCompletion local) {
        if (copyByKernel(call.put, range)) {
            return Events.DONE;
        }
        Transfer transfer = transferOf(call.operation, call.put, range);
        if (call.isTry && !router.lockedGet(transfer::hasRoom)) {
            return null;
        }
        boolean needsCopy =
                local == LocalCompletion.NOW && range.view().mechanism() == Mechanism.NATIVE && !call.mayWait(engine);
        return run(
                call,
                call.operation,
                local,
                needsCopy ? group -> group.startOnCopy(transfer) : group -> group.start(transfer));
    }

    /**
     * Runs a checked call, whose operations {@code starter} starts, and returns its event. It waits for them if the call is
     * a blocking one. If it throws, the source is read no more.
     */
    public Event run(RmaVariant call, String name, LocalCompletion local, Consumer<OperationGroup> starter) {
        CompletionCounter whole = newCounter(call, name, local);
        CompletionCounter source = local == LocalCompletion.GROUP
                ? engine.implicit().counter(EventCategory.LOCAL)
                : local == LocalCompletion.EVENT ? ((Completion) whole).part(EventCategory.LOCAL) : null;
        OperationGroup group = new OperationGroup(operations, name, whole, source);
        try {
            starter.accept(group);
            group.finish(call.mayWait(engine), local == LocalCompletion.NOW);
            if (call.isBlocking) {
                engine.waits().await(whole, name);
            }
        } catch (RuntimeException | Error e) {
            group.releaseSource();
            throw e;
        }
        return call.eventOf(whole);
    }

    /** Starts a checked transfer of at least one byte as one of a group's. */
    public void start(OperationGroup group, boolean put, Transfer.Range range) {
        if (!copyByKernel(put, range)) {
            group.start(transferOf(group.name(), put, range));
        }
    }

    /** Returns what counts a call until it is complete. An event has a leaf for its source if that has been asked for. */
    CompletionCounter newCounter(RmaVariant call, String name, LocalCompletion local) {
        CompletionCounter counter = call.newCounter(engine, name, call.put ? EventCategory.PUT : EventCategory.GET);
        if (local == LocalCompletion.EVENT) {
            ((Completion) counter).part(EventCategory.LOCAL);
        }
        return counter;
    }

    /** Counts a transfer that has needed no operation. */
    void count(boolean put, SegmentView view, long nbytes) {
        router.locked(() -> router.counters().countSent(view.rank(), put ? Kind.PUT : Kind.GET, nbytes));
    }

    public ClientContext context() {
        return context;
    }

    private Transfer transferOf(String operation, boolean put, Transfer.Range range) {
        return new Transfer(
                operations, operation, put, range, range.view().mechanism() == Mechanism.NATIVE ? nativeRma : null);
    }

    /** Has the kernel do a whole transfer, or says that messages must. It cannot be given an array, which may move. */
    private boolean copyByKernel(boolean put, Transfer.Range range) {
        CmaImport imported = range.view().cmaImport();
        if (imported == null) {
            return false;
        }
        boolean done = range.nbytes() >= leastSingleCopy
                && range.local().isNative()
                && imported.copy(range.address(), range.local(), range.offset(), range.nbytes(), put);
        router.locked(() -> {
            (done ? singleCopies : singleCopiesBypassed).increment();
            if (done) {
                singleCopyBytes.add(range.nbytes());
                count(put, range.view(), range.nbytes());
            }
        });
        return done;
    }
}
