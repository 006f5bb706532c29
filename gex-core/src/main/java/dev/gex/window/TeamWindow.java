package dev.gex.window;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.internal.memory.MappedAtomics;
import dev.gex.internal.memory.Span;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.ServiceCall;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.vis.Layout;
import dev.gex.internal.vis.Pieces;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The implementation of {@link Window}. It checks each operation, starts it on a {@link WindowPart}, and
 * completes it according to the window's {@link Protocol}.
 */
final class TeamWindow implements Window {
    private final ServiceEndpoint service;
    private final WindowParts parts;
    private final Accumulator accumulator;
    private final Gather gather;
    private final Protocol protocol;

    /** The API method that the user called. */
    private enum Call {
        PUT("Window.put", false, true),
        PUT_NB("Window.putNb", false, false),
        GET("Window.get", true, true),
        GET_NB("Window.getNb", true, false),
        ACCUMULATE("Window.accumulate", false, true),
        ACCUMULATE_NB("Window.accumulateNb", false, false);

        final String operation;
        final boolean get;
        final boolean blocking;

        Call(String operation, boolean get, boolean blocking) {
            this.operation = operation;
            this.get = get;
            this.blocking = blocking;
        }
    }

    private TeamWindow(ServiceEndpoint service, Protocol protocol) {
        this.service = service;
        this.parts = new WindowParts(service);
        this.accumulator = new Accumulator(parts);
        this.gather = new Gather(parts);
        this.protocol = protocol;
    }

    static Window allocate(Team team, long nbytes, @Nullable Protocol protocol) {
        String operation = "Window.allocate";
        Windows windows = Windows.of(team);
        Function<ServiceEndpoint, TeamWindow> builder = service -> {
            if (protocol == null) {
                throw new IllegalArgumentException("the protocol is null");
            }
            return new TeamWindow(service, protocol);
        };
        TeamWindow window = ServiceEndpoint.open(
                team, operation, "window", builder, made -> made.parts.allocate(operation, nbytes, made.protocol));
        window.service.onClose(() -> {}, () -> {
            windows.remove(window);
            window.parts.release();
        });
        windows.add(window);
        return window;
    }

    ServiceEndpoint service() {
        return service;
    }

    WindowParts parts() {
        return parts;
    }

    @Override
    public Team team() {
        return service.team();
    }

    @Override
    public Protocol protocol() {
        return protocol;
    }

    @Override
    public long size(int rank) {
        checkMember("Window.size", rank);
        return parts.size(rank);
    }

    @Override
    public Memory local() {
        service.checkOpen("Window.local");
        return parts.local();
    }

    @Override
    public long addressOf(int rank, long offset) {
        checkMember("Window.addressOf", rank);
        checkRange("Window.addressOf", rank, offset, 0);
        return parts.base(rank) + offset;
    }

    @Override
    public void put(int rank, long offset, Memory memory, long memoryOffset, long nbytes) {
        WindowPart part = check(Call.PUT, rank, offset, memory, memoryOffset, nbytes);
        if (part.memory != null && protocol != Protocol.LOCK_UNLOCK) {
            part.rma.put(part.jobRank, part.base + offset, memory, memoryOffset, nbytes);
        } else {
            transferRange(Call.PUT, rank, offset, memory, memoryOffset, nbytes, null);
        }
    }

    @Override
    public void get(int rank, long offset, Memory memory, long memoryOffset, long nbytes) {
        WindowPart part = check(Call.GET, rank, offset, memory, memoryOffset, nbytes);
        if (part.memory != null && protocol != Protocol.LOCK_UNLOCK) {
            part.rma.get(part.jobRank, part.base + offset, memory, memoryOffset, nbytes);
        } else {
            transferRange(Call.GET, rank, offset, memory, memoryOffset, nbytes, null);
        }
    }

    @Override
    public Event putNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes) {
        return transferRange(Call.PUT_NB, rank, offset, memory, memoryOffset, nbytes, null);
    }

    @Override
    public Event getNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes) {
        return transferRange(Call.GET_NB, rank, offset, memory, memoryOffset, nbytes, null);
    }

    @Override
    public void accumulate(int rank, long offset, Memory memory, long memoryOffset, long nbytes, Scale scale) {
        transferRange(Call.ACCUMULATE, rank, offset, memory, memoryOffset, nbytes, required(scale));
    }

    @Override
    public Event accumulateNb(int rank, long offset, Memory memory, long memoryOffset, long nbytes, Scale scale) {
        return transferRange(Call.ACCUMULATE_NB, rank, offset, memory, memoryOffset, nbytes, required(scale));
    }

    @Override
    public void put(int rank, long offset, Memory memory, long memoryOffset, Shape shape) {
        transferShape(Call.PUT, rank, offset, memory, memoryOffset, shape, null);
    }

    @Override
    public Event putNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape) {
        return transferShape(Call.PUT_NB, rank, offset, memory, memoryOffset, shape, null);
    }

    @Override
    public void get(int rank, long offset, Memory memory, long memoryOffset, Shape shape) {
        transferShape(Call.GET, rank, offset, memory, memoryOffset, shape, null);
    }

    @Override
    public Event getNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape) {
        return transferShape(Call.GET_NB, rank, offset, memory, memoryOffset, shape, null);
    }

    @Override
    public void accumulate(int rank, long offset, Memory memory, long memoryOffset, Shape shape, Scale scale) {
        transferShape(Call.ACCUMULATE, rank, offset, memory, memoryOffset, shape, required(scale));
    }

    @Override
    public Event accumulateNb(int rank, long offset, Memory memory, long memoryOffset, Shape shape, Scale scale) {
        return transferShape(Call.ACCUMULATE_NB, rank, offset, memory, memoryOffset, shape, required(scale));
    }

    @Override
    public int fetchAddInt(int rank, long offset, int value) {
        return (int) update("Window.fetchAddInt", rank, offset, DataType.I32, AtomicOp.FETCH_ADD, value, 0);
    }

    @Override
    public long fetchAddLong(int rank, long offset, long value) {
        return update("Window.fetchAddLong", rank, offset, DataType.I64, AtomicOp.FETCH_ADD, value, 0);
    }

    @Override
    public int swapInt(int rank, long offset, int value) {
        return (int) update("Window.swapInt", rank, offset, DataType.I32, AtomicOp.SWAP, value, 0);
    }

    @Override
    public long swapLong(int rank, long offset, long value) {
        return update("Window.swapLong", rank, offset, DataType.I64, AtomicOp.SWAP, value, 0);
    }

    @Override
    public long apply(int rank, long offset, DataType type, AtomicOp op, long operand1, long operand2) {
        String operation = "Window.apply";
        if (MappedAtomics.isFloating(type) && MappedAtomics.isBitwise(op)) {
            throw new IllegalArgumentException(service.message(operation, op + " is for integers, not for " + type));
        }
        long bits = update(operation, rank, offset, type, op, operand1, operand2);
        return type == DataType.U32 ? Integer.toUnsignedLong((int) bits) : bits;
    }

    @Override
    public Event gatherNb(int rank, Memory offsets, int width, Memory destination) {
        String operation = "Window.gatherNb";
        WindowPart part = parts.of(operation, rank);
        Span list = Span.of(offsets).slice(0, offsets.size());
        Span to = Span.of(destination).slice(0, destination.size());
        Gather.check(operation, part, list, width, to);
        return access(operation, part, false, false, remote -> gather.start(remote, part, list, width, to));
    }

    @Override
    public Optional<Memory> mapped(int rank) {
        return Optional.ofNullable(parts.of("Window.mapped", rank).memory).map(PartMemory::contents);
    }

    @Override
    public void updateInPlace(int rank, Runnable update) {
        String operation = "Window.updateInPlace";
        checkMember(operation, rank);
        PartMemory part = rank == team().rank() ? parts.localMemory() : parts.of(operation, rank).memory;
        if (protocol != Protocol.LOCKED_UPDATES || part == null) {
            throw new IllegalStateException(service.message(
                    operation,
                    part == null
                            ? "rank %d's part is not mapped".formatted(rank)
                            : "it needs LOCKED_UPDATES, but the protocol is " + protocol));
        }
        part.lock();
        try {
            update.run();
        } finally {
            part.unlock();
        }
    }

    @Override
    public void fence(int rank) {
        checkMember("Window.fence", rank);
        service.fence(rank);
        VarHandle.fullFence();
    }

    @Override
    public void fence() {
        service.checkOpen("Window.fence");
        service.fence();
        VarHandle.fullFence();
    }

    @Override
    public void free() {
        service.close("Window.free", () -> {});
    }

    private Event transferRange(
            Call call, int rank, long offset, Memory memory, long memoryOffset, long nbytes, @Nullable Scale scale) {
        WindowPart part = check(call, rank, offset, memory, memoryOffset, nbytes);
        if (scale != null && nbytes > 0) {
            checkElements(call, scale, Span.of(memory), offset, nbytes);
            part.checkApart(call.operation, part.base + offset, Span.of(memory), memoryOffset, nbytes);
        }
        return access(call.operation, part, call.blocking, !call.get, remote -> {
            if (nbytes > 0) {
                rangeAction(remote, call, part, scale).apply(part.base + offset, Span.of(memory), memoryOffset, nbytes);
            }
        });
    }

    private Event transferShape(
            Call call, int rank, long offset, Memory memory, long memoryOffset, Shape shape, @Nullable Scale scale) {
        WindowPart part = parts.of(call.operation, rank);
        if (!shape.layout.remote.fits(offset, part.size)) {
            throw outside(call, shape.layout.remote, offset, "rank %d's part of %d bytes".formatted(rank, part.size));
        }
        if (!shape.layout.local.fits(memoryOffset, memory.size())) {
            throw outside(call, shape.layout.local, memoryOffset, "the Memory of %d bytes".formatted(memory.size()));
        }
        if (scale != null && shape.nbytes() > 0) {
            checkElements(call, scale, Span.of(memory), offset | shape.offsetBits, shape.sizeBits);
        }
        Pieces pieces = new Pieces(shape.layout, part.base + offset, Span.of(memory), memoryOffset);
        return access(call.operation, part, call.blocking, !call.get, remote -> {
            if (shape.nbytes() == 0 || shape.perPiece || (scale != null && remote == null)) {
                pieces.forEach(0, rangeAction(remote, call, part, scale));
            } else if (scale != null && remote != null) {
                accumulator.rows(remote, part, pieces, scale);
            } else {
                part.transfer(remote, call.operation, !call.get, pieces);
            }
        });
    }

    /** Returns what a call does with each checked range. It is an accumulate if it has a scale. */
    private Pieces.Action rangeAction(@Nullable ServiceCall remote, Call call, WindowPart part, @Nullable Scale scale) {
        return (address, local, from, nbytes) -> {
            if (scale != null) {
                accumulator.range(remote, part, address - part.base, local, from, nbytes, scale);
            } else {
                part.transfer(remote, !call.get, address, local, from, nbytes);
            }
        };
    }

    /** Runs {@code starter} under the protocol. It is given null if it is to use loads and stores. */
    private Event access(
            String operation,
            WindowPart part,
            boolean blocking,
            boolean hasSource,
            Consumer<@Nullable ServiceCall> starter) {
        part.peer.checkCanCall(operation, blocking || protocol == Protocol.LOCK_UNLOCK);
        beginAccess(operation, part, blocking);
        try {
            if (part.isMapped()) {
                starter.accept(null);
                return Event.done();
            }
            ServiceCall.Mode mode = modeOf(blocking);
            Event event = part.peer.call(operation, mode, hasSource, starter);
            return mode == ServiceCall.Mode.FLUSH ? new Flush(part.peer.epochs()) : event;
        } finally {
            endAccess(operation, part);
        }
    }

    private ServiceCall.Mode modeOf(boolean blocking) {
        if (protocol == Protocol.LOCK_UNLOCK) {
            return ServiceCall.Mode.UNINTERRUPTIBLE;
        }
        if (blocking) {
            return ServiceCall.Mode.BLOCKING;
        }
        return protocol == Protocol.FLUSH_LOCAL ? ServiceCall.Mode.FLUSH : ServiceCall.Mode.EVENT;
    }

    private long update(String operation, int rank, long offset, DataType type, AtomicOp op, long a, long b) {
        WindowPart part = parts.of(operation, rank);
        checkRange(operation, rank, offset, type.size());
        if ((offset & (type.size() - 1)) != 0) {
            throw new IllegalArgumentException(
                    service.message(operation, "offset %d is not aligned to %d".formatted(offset, type.size())));
        }
        beginAccess(operation, part, true);
        try {
            return part.update(operation, modeOf(true), offset, type, op, a, b);
        } finally {
            endAccess(operation, part);
        }
    }

    private void beginAccess(String operation, WindowPart part, boolean blocking) {
        if (protocol == Protocol.LOCK_UNLOCK) {
            parts.locks.lock(operation, part, WindowParts.lockOffset(part.size));
        } else if (protocol == Protocol.FLUSH_LOCAL && blocking && part.memory == null) {
            // The flush orders this call after the operations already waited for, as under the other protocols.
            part.peer.epochs().closeEpoch().await();
        }
    }

    private void endAccess(String operation, WindowPart part) {
        if (protocol == Protocol.LOCK_UNLOCK) {
            parts.locks.unlock(operation, part, WindowParts.lockOffset(part.size));
        }
    }

    private WindowPart check(Call call, int rank, long offset, Memory memory, long memoryOffset, long nbytes) {
        WindowPart part = parts.of(call.operation, rank);
        checkRange(call.operation, rank, offset, nbytes);
        Targets.checkLocal(service.engine().state(), call.operation, Span.of(memory), memoryOffset, nbytes, false);
        return part;
    }

    private void checkMember(String operation, int rank) {
        service.checkOpen(operation);
        Checks.rank(service.client(), operation, rank, service.size());
    }

    private void checkRange(String operation, int rank, long offset, long nbytes) {
        if (!Span.fits(offset, nbytes, parts.size(rank))) {
            throw new IndexOutOfBoundsException(service.message(
                    operation,
                    "%d bytes at offset %d are outside rank %d's part of %d bytes"
                            .formatted(nbytes, offset, rank, parts.size(rank))));
        }
    }

    /**
     * Checks an accumulate's alignment and size. {@code offsets} and {@code sizes} may each be the bitwise OR of
     * several values.
     */
    private void checkElements(Call call, Scale scale, Span source, long offsets, long sizes) {
        Scale.Element element = scale.element;
        if ((offsets & (element.alignment - 1)) != 0) {
            throw new IllegalArgumentException(service.message(
                    call.operation,
                    "a window offset or stride is aligned to %d, but %s elements need %d"
                            .formatted(Long.lowestOneBit(offsets), element, element.alignment)));
        }
        if ((sizes & (element.size - 1)) != 0) {
            throw new IllegalArgumentException(service.message(
                    call.operation,
                    "a size is a multiple of only %d bytes, but %s elements have %d"
                            .formatted(Long.lowestOneBit(sizes), element, element.size)));
        }
        if (!source.mayHold(element.arrayType)) {
            throw new IllegalArgumentException(service.message(
                    call.operation,
                    "the source is a %s, but the scale is of %s".formatted(source.describeType(), element)));
        }
    }

    private IndexOutOfBoundsException outside(Call call, Layout.Reach reach, long offset, String whole) {
        return new IndexOutOfBoundsException(service.message(
                call.operation,
                "a shape that reaches from %d to %d, placed at offset %d, is outside %s"
                        .formatted(reach.low(), reach.high(), offset, whole)));
    }

    private static Scale required(Scale scale) {
        return Objects.requireNonNull(scale, "scale");
    }

    @Override
    public String toString() {
        return "Window[number %d of its team, %s%s]"
                .formatted(service.serial(), protocol, service.isClosed() ? ", freed" : "");
    }
}
