package dev.gex.internal.atomic;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Memory;
import dev.gex.Peers;
import dev.gex.internal.clientdata.WithClientData;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.MappedAtomics;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.CompletionCounter;
import dev.gex.internal.progress.Events;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.rma.BatchFrame;
import dev.gex.internal.rma.Batches;
import dev.gex.internal.rma.RmaVariant;
import dev.gex.internal.rma.Transfers;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.OperationGroup;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeAtomics;
import java.lang.invoke.VarHandle;
import java.util.Collections;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One atomic domain. Each form turns its operands into bits and tries the processor's atomic on a mapped word, which
 * takes no lock. Anything else, errors included, goes to {@link #start}.
 */
public final class TeamAtomics extends WithClientData implements AtomicDomain {
    private final ClientContext context;
    private final Batches batches;
    private final ProgressEngine engine;
    private final Peers peers;
    private final Group group;
    private final Targets targets;
    private final DataType type;
    private final int width;
    private final boolean floating;
    private final Set<AtomicOp> ops;
    private final @Nullable NativeAtomics offload;
    private final Counter offloaded;
    private volatile boolean destroyed;

    /** The operations that may go straight to a mapped word. Racy on purpose: a late reader does one more. */
    private int directOps;

    /** Whether {@link #directOps} has a 64-bit integer fetch-add, which is common enough for a path of its own. */
    private boolean directFetchAdd;

    public TeamAtomics(
            Transfers transfers, Peers peers, Group group, Targets targets, DataType type, Set<AtomicOp> ops) {
        this.context = transfers.context();
        this.batches = transfers.batches();
        this.engine = context.engine();
        this.peers = peers;
        this.group = group;
        this.targets = targets;
        this.type = Objects.requireNonNull(type, "type");
        this.width = type.size();
        this.floating = MappedAtomics.isFloating(type);
        engine.checkCanCommunicate("atomicDomain");
        group.check("atomicDomain");
        if (ops.isEmpty()) {
            throw misuse("atomicDomain", "the set of operations is empty");
        }
        this.ops = Collections.unmodifiableSet(EnumSet.copyOf(ops));
        int allowed = 0;
        for (AtomicOp op : this.ops) {
            if (floating && MappedAtomics.isBitwise(op)) {
                throw misuse("atomicDomain", op + " is for integers, not for " + type);
            }
            allowed |= bit(op);
        }
        this.offload = transfers.batchesNative() ? null : findOffload();
        this.offloaded = transfers.nativeAtomics;
        this.directOps = offload == null ? allowed : 0;
        this.directFetchAdd = !floating && width == Long.BYTES && (directOps & bit(AtomicOp.FETCH_ADD)) != 0;
    }

    @Override
    public Peers peers() {
        return peers;
    }

    @Override
    public DataType type() {
        return type;
    }

    @Override
    public Set<AtomicOp> ops() {
        return ops;
    }

    @Override
    public long apply(int rank, long remoteAddress, AtomicOp op, long operand1, long operand2) {
        checkIntegers(RmaVariant.APPLY, op, operand1, operand2);
        long bits = await(rank, remoteAddress, op, operand1, operand2);
        return width == Long.BYTES ? bits : type == DataType.I32 ? (int) bits : Integer.toUnsignedLong((int) bits);
    }

    @Override
    public double apply(int rank, long remoteAddress, AtomicOp op, double operand1, double operand2) {
        long bits =
                await(rank, remoteAddress, op, bitsOf(RmaVariant.APPLY, operand1), bitsOf(RmaVariant.APPLY, operand2));
        return width == Long.BYTES ? Double.longBitsToDouble(bits) : Float.intBitsToFloat((int) bits);
    }

    @Override
    public Event applyNb(int rank, long address, AtomicOp op, long a, long b, @Nullable Memory result, long offset) {
        return Objects.requireNonNull(onIntegers(RmaVariant.APPLY_NB, rank, address, op, a, b, result, offset));
    }

    @Override
    public Event applyNb(
            int rank, long address, AtomicOp op, double a, double b, @Nullable Memory result, long offset) {
        return Objects.requireNonNull(onFloats(RmaVariant.APPLY_NB, rank, address, op, a, b, result, offset));
    }

    @Override
    public void applyNbi(int rank, long address, AtomicOp op, long a, long b, @Nullable Memory result, long offset) {
        onIntegers(RmaVariant.APPLY_NBI, rank, address, op, a, b, result, offset);
    }

    @Override
    public void applyNbi(
            int rank, long address, AtomicOp op, double a, double b, @Nullable Memory result, long offset) {
        onFloats(RmaVariant.APPLY_NBI, rank, address, op, a, b, result, offset);
    }

    @Override
    public @Nullable Event tryApplyNb(
            int rank, long address, AtomicOp op, long a, long b, @Nullable Memory result, long offset) {
        return onIntegers(RmaVariant.TRY_APPLY_NB, rank, address, op, a, b, result, offset);
    }

    @Override
    public @Nullable Event tryApplyNb(
            int rank, long address, AtomicOp op, double a, double b, @Nullable Memory result, long offset) {
        return onFloats(RmaVariant.TRY_APPLY_NB, rank, address, op, a, b, result, offset);
    }

    @Override
    public boolean tryApplyNbi(
            int rank, long address, AtomicOp op, long a, long b, @Nullable Memory result, long offset) {
        return onIntegers(RmaVariant.TRY_APPLY_NBI, rank, address, op, a, b, result, offset) != null;
    }

    @Override
    public boolean tryApplyNbi(
            int rank, long address, AtomicOp op, double a, double b, @Nullable Memory result, long offset) {
        return onFloats(RmaVariant.TRY_APPLY_NBI, rank, address, op, a, b, result, offset) != null;
    }

    @Override
    public long get(int rank, long remoteAddress) {
        return apply(rank, remoteAddress, AtomicOp.GET, 0, 0);
    }

    @Override
    public void set(int rank, long remoteAddress, long value) {
        apply(rank, remoteAddress, AtomicOp.SET, value, 0);
    }

    @Override
    public long fetchAdd(int rank, long remoteAddress, long delta) {
        SegmentView view = targets.cached(rank);
        if (directFetchAdd && isMappedWord(view, remoteAddress, Long.BYTES)) {
            long before = Raw.getAndAddLong(view.localAddress(remoteAddress), delta);
            view.endLoad(engine, "fetchAdd");
            return before;
        }
        return apply(rank, remoteAddress, AtomicOp.FETCH_ADD, delta, 0);
    }

    @Override
    public double fetchAdd(int rank, long remoteAddress, double delta) {
        return apply(rank, remoteAddress, AtomicOp.FETCH_ADD, delta, 0);
    }

    @Override
    public long swap(int rank, long remoteAddress, long value) {
        return apply(rank, remoteAddress, AtomicOp.SWAP, value, 0);
    }

    @Override
    public long compareAndSwap(int rank, long remoteAddress, long expected, long value) {
        return apply(rank, remoteAddress, AtomicOp.FETCH_CAS, expected, value);
    }

    @Override
    public void destroy() {
        checkAlive("destroy");
        destroyed = true;
        directOps = 0;
        directFetchAdd = false;
    }

    @Override
    public String toString() {
        return "AtomicDomain[" + type + ", " + ops + "]";
    }

    private @Nullable Event onIntegers(
            RmaVariant call,
            int rank,
            long address,
            AtomicOp op,
            long a,
            long b,
            @Nullable Memory result,
            long offset) {
        checkIntegers(call, op, a, b);
        return begin(call, rank, address, op, a, b, result, offset);
    }

    private @Nullable Event onFloats(
            RmaVariant call,
            int rank,
            long address,
            AtomicOp op,
            double a,
            double b,
            @Nullable Memory result,
            long offset) {
        return begin(call, rank, address, op, bitsOf(call, a), bitsOf(call, b), result, offset);
    }

    /** Does an operation, and returns the bits that it fetches, or 0. */
    private long await(int rank, long address, AtomicOp op, long a, long b) {
        SegmentView view = targets.cached(rank);
        if (isDirect(view, address, op)) {
            long before = applyDirectly(view, address, op, a, b);
            return op.fetches() ? before : 0;
        }
        long[] word = new long[1];
        Span result = op.fetches() ? Span.of(Memory.of(word)) : Span.EMPTY;
        Objects.requireNonNull(start(RmaVariant.APPLY, rank, address, op, a, b, result, 0))
                .await();
        return word[0];
    }

    private @Nullable Event begin(
            RmaVariant call,
            int rank,
            long address,
            AtomicOp op,
            long a,
            long b,
            @Nullable Memory memory,
            long offset) {
        Span result = op.fetches() ? checkResult(call, op, memory, offset) : Span.EMPTY;
        SegmentView view = targets.cached(rank);
        if (isDirect(view, address, op)) {
            deliver(result, offset, applyDirectly(view, address, op, a, b));
            return Events.DONE;
        }
        return start(call, rank, address, op, a, b, result, offset);
    }

    private boolean isDirect(SegmentView view, long address, AtomicOp op) {
        return (directOps & bit(op)) != 0 && isMappedWord(view, address, width);
    }

    /** A mapping starts on a page, so a word is aligned here exactly if it is at its owner. */
    private boolean isMappedWord(SegmentView view, long address, int nbytes) {
        return view.holdsDirectly(address, nbytes, true) && (address & (nbytes - 1)) == 0 && !engine.isRestricted();
    }

    private long applyDirectly(SegmentView view, long address, AtomicOp op, long a, long b) {
        // A GET, and a CAS that fails, store nothing and so would be no release by themselves.
        VarHandle.releaseFence();
        long before = MappedAtomics.apply(view.localAddress(address), type, op, a, b);
        view.endLoad(engine, "apply");
        return before;
    }

    /** Checks an operation and starts it. Returns null only for a call that may not wait. */
    private @Nullable Event start(
            RmaVariant call, int rank, long address, AtomicOp op, long a, long b, Span result, long offset) {
        String operation = call.operation;
        call.checkAllowed(engine, operation);
        checkAlive(operation);
        engine.state().check(operation, group.check(operation, rank));
        if (!ops.contains(op)) {
            throw misuse(operation, op + " is not among this domain's operations, " + ops);
        }
        SegmentView view = targets.find(rank);
        SegmentView window = null;
        if (view.isDirect() || !view.holds(address, width)) {
            // A window's own updates are the processor's atomics, so on its words this domain's are too.
            window = targets.inWindow(operation, rank, address, width, op != AtomicOp.GET);
            view = window != null ? window : targets.require(operation, rank, address, width, true);
        }
        if ((address & (width - 1)) != 0) {
            throw misuse(operation, "the %s at 0x%x is not aligned to %d bytes".formatted(type, address, width));
        }
        // The first use of a mapped segment comes here, and so does each in a completion callback.
        if (((directOps & bit(op)) != 0 || window != null) && view.holdsDirectly(address, width, true)) {
            deliver(result, offset, applyDirectly(view, address, op, a, b));
            return Events.DONE;
        }
        CompletionCounter counter = call.newCounter(engine, operation, categoryOf(op));
        VarHandle.releaseFence();
        NativeAtomics conduit = offload;
        if (conduit == null || window != null) {
            long record = BatchFrame.record(type, op, address - view.address());
            return batches.start(call, counter, view, record, a, b, result, offset);
        }
        SegmentView target = view;
        long mask = width == Long.BYTES ? -1 : 0xffff_ffffL;
        NativeAtomic atomic = new NativeAtomic(
                context.operations(),
                operation,
                target,
                observer -> conduit.start(target, address, type, op, a & mask, b & mask, observer),
                fetched -> deliver(result, offset, fetched));
        return start(call, atomic, counter);
    }

    private @Nullable Event start(RmaVariant call, NativeAtomic atomic, CompletionCounter counter) {
        FrameRouter router = context.router();
        if (call.isTry && !router.lockedGet(() -> router.pending().isClear(atomic.rank(), Lane.ONE_SIDED))) {
            return null;
        }
        OperationGroup operations = new OperationGroup(context.operations(), call.operation, counter, null);
        router.locked(() -> {
            operations.start(atomic);
            offloaded.increment();
        });
        operations.finish(call.mayWait(engine), false);
        return call.eventOf(counter);
    }

    /**
     * Returns the conduit's atomics if this domain is to use them. Every rank gets the same answer. They are not coherent
     * with the processor's, so with neighbours they would cost the mapped path, which is far faster.
     */
    private @Nullable NativeAtomics findOffload() {
        return context.router()
                .nativeAtomics()
                .filter(conduit -> ops.stream().allMatch(op -> conduit.supports(type, op)))
                .filter(conduit ->
                        context.topology().size() > 1 && context.topology().largestNeighbourhood() == 1)
                .orElse(null);
    }

    /** Stores a fetched word, unless {@code result} is {@link Span#EMPTY}. Returns why it cannot, or null. */
    private @Nullable String deliver(Span result, long offset, long bits) {
        if (!result.holds(offset, width)) {
            return result == Span.EMPTY ? null : "the result's " + result.describeMiss(offset, width);
        }
        if (width == Long.BYTES) {
            result.putLong(offset, bits);
        } else {
            result.putInt(offset, (int) bits);
        }
        return null;
    }

    private void checkIntegers(RmaVariant call, AtomicOp op, long operand1, long operand2) {
        if (floating) {
            throw misuse(call.operation, "a domain of " + type + " takes double operands, not long");
        }
        if (width == Integer.BYTES) {
            checkNarrow(call, op, 1, operand1);
            checkNarrow(call, op, 2, operand2);
        }
    }

    private void checkNarrow(RmaVariant call, AtomicOp op, int position, long operand) {
        if (operand != (int) operand && operand >>> Integer.SIZE != 0 && position <= MappedAtomics.operandsOf(op)) {
            throw misuse(call.operation, "the operand %d does not fit the 32 bits of %s".formatted(operand, type));
        }
    }

    private long bitsOf(RmaVariant call, double operand) {
        if (!floating) {
            throw misuse(call.operation, "a domain of " + type + " takes long operands, not double");
        }
        return width == Long.BYTES ? Double.doubleToRawLongBits(operand) : Float.floatToRawIntBits((float) operand);
    }

    private Span checkResult(RmaVariant call, AtomicOp op, @Nullable Memory memory, long offset) {
        if (memory == null) {
            throw misuse(call.operation, op + " fetches a value, but the Memory for its result is null");
        }
        Span result = Span.of(memory);
        Targets.checkLocal(engine.state(), call.operation, result, offset, width, true);
        return result;
    }

    private void checkAlive(String operation) {
        if (destroyed) {
            throw new IllegalStateException(engine.state().message(operation, "the atomic domain has been destroyed"));
        }
    }

    private IllegalArgumentException misuse(String operation, String problem) {
        return new IllegalArgumentException(engine.state().message(operation, problem));
    }

    private static EventCategory categoryOf(AtomicOp op) {
        return op == AtomicOp.SET ? EventCategory.PUT : op == AtomicOp.GET ? EventCategory.GET : EventCategory.ATOMIC;
    }

    @SuppressWarnings("EnumOrdinal") // A set in one word, which the fast path tests with one instruction.
    private static int bit(AtomicOp op) {
        return 1 << op.ordinal();
    }
}
