package dev.gex.internal.collective;

import static dev.gex.internal.collective.schedule.Signature.NO_ROOT;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.internal.collective.algorithm.AllToAllAlgorithms;
import dev.gex.internal.collective.algorithm.Blocks;
import dev.gex.internal.collective.algorithm.ReduceAlgorithms;
import dev.gex.internal.collective.algorithm.RootedAlgorithms;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of each collective call, and starts its algorithm. */
class CollectivesImpl implements Collectives {
    private static final BuiltInReduction OVERLAY = BuiltInReduction.of(DataType.I64, ReduceOp.OR);

    private final TeamState team;
    private final ShmScalarAllReduce scalars;
    private final TeamState.@Nullable ReservationToken token;
    private final ProgressEngine engine;
    private final Group group;
    private final Arguments arguments;

    /** Makes the collectives of one reservation, or with no token the team's ordinary ones. */
    CollectivesImpl(TeamState team, ShmScalarAllReduce scalars, TeamState.@Nullable ReservationToken token) {
        this.team = team;
        this.scalars = scalars;
        this.token = token;
        this.engine = team.collectives.context().engine();
        this.group = team.channel.group();
        this.arguments = new Arguments(engine.state(), group);
    }

    @Override
    public final void barrier() {
        scalars.run(token, CollectiveKind.BARRIER, NO_ROOT, 0, OVERLAY);
    }

    @Override
    public final Event barrierNb() {
        return start(Signature.of(CollectiveKind.BARRIER, NO_ROOT, 0), Span.EMPTY, collective -> {});
    }

    @Override
    public final Event broadcastNb(int root, Memory data) {
        CollectiveKind kind = CollectiveKind.BROADCAST;
        Span bytes = arguments.isRoot(kind, root) ? arguments.source(kind, data) : arguments.destination(kind, data);
        Span source = root == group.rank() ? bytes : Span.EMPTY;
        return start(Signature.of(kind, root, bytes.size()), source, collective -> rooted(collective)
                .broadcast(root, bytes));
    }

    @Override
    public final long broadcast(int root, long value) {
        return scalars.run(
                token,
                CollectiveKind.BROADCAST,
                root,
                arguments.isRoot(CollectiveKind.BROADCAST, root) ? value : 0,
                OVERLAY);
    }

    @Override
    public final Event reduceNb(int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        return combine(CollectiveKind.REDUCE, root, source, destination, reduction);
    }

    @Override
    public final Event allReduceNb(Memory source, Memory destination, Reduction reduction) {
        return combine(CollectiveKind.ALL_REDUCE, NO_ROOT, source, destination, reduction);
    }

    @Override
    public final void allReduce(Memory source, Memory destination, Reduction reduction) {
        if (reduction instanceof BuiltInReduction builtIn
                && builtIn.elementSize() == Long.BYTES
                && source instanceof Span from
                && destination instanceof Span to
                && from.size() == Long.BYTES
                && to.size() == Long.BYTES
                && !to.isReadOnly()) {
            to.putLong(0, scalars.run(token, CollectiveKind.ALL_REDUCE, NO_ROOT, from.getLong(0), builtIn));
        } else {
            engine.checkUnrestricted(CollectiveKind.ALL_REDUCE.call());
            team.await(allReduceNb(source, destination, reduction));
        }
    }

    @Override
    public final long allReduce(long value, ReduceOp op) {
        return scalars.run(token, CollectiveKind.ALL_REDUCE, NO_ROOT, value, BuiltInReduction.of(DataType.I64, op));
    }

    @Override
    public final double allReduce(double value, ReduceOp op) {
        long bits = Double.doubleToRawLongBits(value);
        return Double.longBitsToDouble(
                scalars.run(token, CollectiveKind.ALL_REDUCE, NO_ROOT, bits, BuiltInReduction.of(DataType.DOUBLE, op)));
    }

    @Override
    public final Event scanNb(Memory source, Memory destination, Reduction reduction) {
        return combine(CollectiveKind.SCAN, NO_ROOT, source, destination, reduction);
    }

    @Override
    public final Event exclusiveScanNb(Memory source, Memory destination, Reduction reduction) {
        return combine(CollectiveKind.EXCLUSIVE_SCAN, NO_ROOT, source, destination, reduction);
    }

    @Override
    public final Event gatherNb(int root, Memory source, @Nullable Memory destination) {
        CollectiveKind kind = CollectiveKind.GATHER;
        Span from = arguments.source(kind, source);
        Span to = arguments.isRoot(kind, root) ? arguments.destination(kind, destination) : Span.EMPTY;
        if (root == group.rank()) {
            arguments.requireBlockEach(kind, "destination", to, from.size());
        }
        return start(Signature.of(kind, root, from.size()), from, collective -> rooted(collective)
                .gather(root, from, to));
    }

    @Override
    public final Event scatterNb(int root, @Nullable Memory source, Memory destination) {
        CollectiveKind kind = CollectiveKind.SCATTER;
        Span to = arguments.destination(kind, destination);
        Span from = arguments.isRoot(kind, root) ? arguments.source(kind, source) : Span.EMPTY;
        if (root == group.rank()) {
            arguments.requireBlockEach(kind, "source", from, to.size());
        }
        return start(Signature.of(kind, root, to.size()), from, collective -> rooted(collective)
                .scatter(root, from, to));
    }

    @Override
    public final Event allGatherNb(Memory source, Memory destination) {
        CollectiveKind kind = CollectiveKind.ALL_GATHER;
        Span from = arguments.source(kind, source);
        Span to = arguments.destination(kind, destination);
        arguments.requireBlockEach(kind, "destination", to, from.size());
        return start(Signature.of(kind, NO_ROOT, from.size()), from, collective -> rooted(collective)
                .allGather(from, Blocks.even(to, from.size())));
    }

    @Override
    public final long[] allGather(long value) {
        long[] all = new long[group.size()];
        allGather(Memory.of(new long[] {value}), Memory.of(all));
        return all;
    }

    @Override
    public final double[] allGather(double value) {
        double[] all = new double[group.size()];
        allGather(Memory.of(new double[] {value}), Memory.of(all));
        return all;
    }

    @Override
    public final List<byte[]> allGather(byte[] bytes) {
        return allGather(CollectiveKind.ALL_GATHER.call(), bytes);
    }

    /**
     * Gathers the lengths, and then the bytes. The transport relies on a team's last call being two collectives.
     *
     * <p>An interrupt ends the wait for the lengths. The rank then starts a withdrawal in place of the second
     * collective, which makes that fail on all ranks. Once the lengths have arrived, every rank is in the call and may
     * complete it at any moment, so a later interrupt only stays set.
     */
    final List<byte[]> allGather(String call, byte[] bytes) {
        long[] sizes = new long[group.size()];
        Blocks lengths = Blocks.even(Span.of(Memory.of(sizes)), Long.BYTES);
        try {
            exchange(call, 0, Memory.of(new long[] {bytes.length}), lengths).await();
        } catch (GexException e) {
            if (Interrupts.caused(e)) {
                Signature withdrawal = Signature.ofExchange(call, Signature.WITHDRAWAL);
                team.abandon(team.start(token, call, withdrawal, Span.EMPTY, collective -> {}));
            }
            throw e;
        }
        long total = 0;
        for (long size : sizes) {
            total += size;
        }
        Blocks blocks = Blocks.uneven(Scratch.of(total), sizes);
        Event second = exchange(call, 1, Memory.of(bytes), blocks);
        Interrupts.postpone(() -> team.await(second));
        List<byte[]> all = new ArrayList<>();
        for (int rank = 0; rank < sizes.length; rank++) {
            byte[] theirs = new byte[(int) sizes[rank]];
            Scratch.copy(blocks.get(rank), Span.of(Memory.of(theirs)));
            all.add(theirs);
        }
        return all;
    }

    @Override
    public final Event allToAllNb(Memory source, Memory destination) {
        CollectiveKind kind = CollectiveKind.ALL_TO_ALL;
        Span from = arguments.source(kind, source);
        Span to = arguments.destination(kind, destination);
        long nbytes = arguments.blockSize(kind, from);
        arguments.requireBlockEach(kind, "destination", to, nbytes);
        return start(Signature.of(kind, NO_ROOT, nbytes), from, collective -> new AllToAllAlgorithms(
                        collective, Blocks.even(from, nbytes), Blocks.even(to, nbytes))
                .even());
    }

    @Override
    public final Event allToAllNb(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes) {
        CollectiveKind kind = CollectiveKind.UNEVEN_ALL_TO_ALL;
        Blocks from = arguments.blocks(kind, "source", arguments.source(kind, source), sourceSizes);
        Blocks to = arguments.blocks(kind, "destination", arguments.destination(kind, destination), destinationSizes);
        return start(
                Signature.of(kind, NO_ROOT, 0), from.all(), collective -> new AllToAllAlgorithms(collective, from, to)
                        .uneven());
    }

    // A completion callback may start a collective but not wait, so each blocking form refuses before it starts.

    @Override
    public final void broadcast(int root, Memory data) {
        engine.checkUnrestricted(CollectiveKind.BROADCAST.call());
        team.await(broadcastNb(root, data));
    }

    @Override
    public final void reduce(int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        engine.checkUnrestricted(CollectiveKind.REDUCE.call());
        team.await(reduceNb(root, source, destination, reduction));
    }

    @Override
    public final void scan(Memory source, Memory destination, Reduction reduction) {
        engine.checkUnrestricted(CollectiveKind.SCAN.call());
        team.await(scanNb(source, destination, reduction));
    }

    @Override
    public final void exclusiveScan(Memory source, Memory destination, Reduction reduction) {
        engine.checkUnrestricted(CollectiveKind.EXCLUSIVE_SCAN.call());
        team.await(exclusiveScanNb(source, destination, reduction));
    }

    @Override
    public final void gather(int root, Memory source, @Nullable Memory destination) {
        engine.checkUnrestricted(CollectiveKind.GATHER.call());
        team.await(gatherNb(root, source, destination));
    }

    @Override
    public final void scatter(int root, @Nullable Memory source, Memory destination) {
        engine.checkUnrestricted(CollectiveKind.SCATTER.call());
        team.await(scatterNb(root, source, destination));
    }

    @Override
    public final void allGather(Memory source, Memory destination) {
        engine.checkUnrestricted(CollectiveKind.ALL_GATHER.call());
        team.await(allGatherNb(source, destination));
    }

    @Override
    public final void allToAll(Memory source, Memory destination) {
        engine.checkUnrestricted(CollectiveKind.ALL_TO_ALL.call());
        team.await(allToAllNb(source, destination));
    }

    @Override
    public final void allToAll(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes) {
        engine.checkUnrestricted(CollectiveKind.UNEVEN_ALL_TO_ALL.call());
        team.await(allToAllNb(source, sourceSizes, destination, destinationSizes));
    }

    @Override
    public final Reservation reserve(String holder) {
        Objects.requireNonNull(holder, "holder");
        return new Reserved(team, scalars, engine.lockedGet(() -> team.reserve(token, holder)));
    }

    private Event exchange(String call, int round, Memory mine, Blocks all) {
        engine.checkUnrestricted(call);
        Span source = Span.of(mine);
        return team.start(token, call, Signature.ofExchange(call, round), source, collective -> rooted(collective)
                .allGather(source, all));
    }

    private Event combine(
            CollectiveKind kind, int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        Objects.requireNonNull(reduction, "reduction");
        Span from = arguments.elements(kind, source, reduction);
        boolean hasResult = kind != CollectiveKind.REDUCE || arguments.isRoot(kind, root);
        Span to = hasResult ? arguments.result(kind, destination, from.size()) : Span.EMPTY;
        return start(Signature.of(kind, root, from.size(), reduction), from, collective -> {
            boolean scan = kind == CollectiveKind.SCAN || kind == CollectiveKind.EXCLUSIVE_SCAN;
            RankOrder order = scan || !reduction.isCommutative() ? team.strictRankOrder() : team.rankOrder();
            ReduceAlgorithms algorithms = new ReduceAlgorithms(collective, order, from, to, reduction);
            if (scan) {
                algorithms.scan(kind == CollectiveKind.SCAN);
            } else if (algorithms.fitsHeader() && order == team.rankOrder()) {
                algorithms.reduceInHeader();
            } else if (kind == CollectiveKind.REDUCE) {
                algorithms.reduce(root);
            } else {
                algorithms.allReduce();
            }
        });
    }

    private RootedAlgorithms rooted(Collective collective) {
        return new RootedAlgorithms(collective, team.rankOrder());
    }

    private Event start(Signature signature, Span source, Consumer<Collective> algorithm) {
        return team.start(token, signature.kind().call(), signature, source, algorithm);
    }

    private static final class Reserved extends CollectivesImpl implements Reservation {
        private final TeamState holder;
        private final TeamState.ReservationToken held;

        Reserved(TeamState team, ShmScalarAllReduce scalars, TeamState.ReservationToken token) {
            super(team, scalars, token);
            this.holder = team;
            this.held = token;
        }

        @Override
        public void close() {
            holder.collectives.context().engine().locked(() -> holder.release(held));
        }
    }
}
