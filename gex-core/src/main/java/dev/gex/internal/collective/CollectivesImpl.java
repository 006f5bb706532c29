package dev.gex.internal.collective;

import static dev.gex.internal.collective.schedule.Signature.NO_ROOT;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.internal.collective.algorithm.AlgorithmSelector;
import dev.gex.internal.collective.algorithm.Blocks;
import dev.gex.internal.collective.algorithm.CollectiveRequest;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Interrupts;
import dev.gex.internal.progress.ProgressEngine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Checks the arguments of each collective call, and starts its algorithm. */
class CollectivesImpl implements Collectives {

    final TeamState team;
    private final InlineCollective inline;
    private final TeamState.@Nullable ReservationToken token;
    final ProgressEngine engine;
    private final Group group;
    private final Arguments arguments;

    /** Makes the collectives of one reservation, or with no token the team's ordinary ones. */
    CollectivesImpl(TeamState team, InlineCollective inline, TeamState.@Nullable ReservationToken token) {
        this.team = team;
        this.inline = inline;
        this.token = token;
        this.engine = team.collectives.context().engine();
        this.group = team.channel.group();
        this.arguments = new Arguments(engine.state(), group);
    }

    @Override
    public final void barrier() {
        inline.run(token, CollectiveKind.BARRIER, NO_ROOT, 0, null);
    }

    @Override
    public final Event barrierNb() {
        return team.start(
                token, new CollectiveRequest(CollectiveKind.BARRIER, NO_ROOT, 0, Span.EMPTY, Span.EMPTY, null));
    }

    @Override
    public final Event broadcastNb(int root, Memory data) {
        return team.start(token, arguments.broadcast(root, data));
    }

    @Override
    public final void broadcast(int root, Memory data) {
        inline.run(token, arguments.broadcast(root, data));
    }

    @Override
    public final Event reduceNb(int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        return team.start(token, arguments.reduction(CollectiveKind.REDUCE, root, source, destination, reduction));
    }

    @Override
    public final void reduce(int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        inline.run(token, arguments.reduction(CollectiveKind.REDUCE, root, source, destination, reduction));
    }

    @Override
    public final Event allReduceNb(Memory source, Memory destination, Reduction reduction) {
        return team.start(
                token, arguments.reduction(CollectiveKind.ALL_REDUCE, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final void allReduce(Memory source, Memory destination, Reduction reduction) {
        inline.run(token, arguments.reduction(CollectiveKind.ALL_REDUCE, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final Event reduceScatterNb(Memory source, Memory destination, Reduction reduction) {
        return team.start(
                token, arguments.reduction(CollectiveKind.REDUCE_SCATTER, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final void reduceScatter(Memory source, Memory destination, Reduction reduction) {
        inline.run(token, arguments.reduction(CollectiveKind.REDUCE_SCATTER, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final Event scanNb(Memory source, Memory destination, Reduction reduction) {
        return team.start(token, arguments.reduction(CollectiveKind.SCAN, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final void scan(Memory source, Memory destination, Reduction reduction) {
        inline.run(token, arguments.reduction(CollectiveKind.SCAN, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final Event exclusiveScanNb(Memory source, Memory destination, Reduction reduction) {
        return team.start(
                token, arguments.reduction(CollectiveKind.EXCLUSIVE_SCAN, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final void exclusiveScan(Memory source, Memory destination, Reduction reduction) {
        inline.run(token, arguments.reduction(CollectiveKind.EXCLUSIVE_SCAN, NO_ROOT, source, destination, reduction));
    }

    @Override
    public final Event gatherNb(int root, Memory source, @Nullable Memory destination) {
        return team.start(token, arguments.gather(CollectiveKind.GATHER, root, source, destination));
    }

    @Override
    public final void gather(int root, Memory source, @Nullable Memory destination) {
        inline.run(token, arguments.gather(CollectiveKind.GATHER, root, source, destination));
    }

    @Override
    public final Event scatterNb(int root, @Nullable Memory source, Memory destination) {
        return team.start(token, arguments.scatter(root, source, destination));
    }

    @Override
    public final void scatter(int root, @Nullable Memory source, Memory destination) {
        inline.run(token, arguments.scatter(root, source, destination));
    }

    @Override
    public final Event allGatherNb(Memory source, Memory destination) {
        return team.start(token, arguments.gather(CollectiveKind.ALL_GATHER, NO_ROOT, source, destination));
    }

    @Override
    public final void allGather(Memory source, Memory destination) {
        inline.run(token, arguments.gather(CollectiveKind.ALL_GATHER, NO_ROOT, source, destination));
    }

    @Override
    public final Event allToAllNb(Memory source, Memory destination) {
        return team.start(token, arguments.allToAll(source, destination));
    }

    @Override
    public final void allToAll(Memory source, Memory destination) {
        inline.run(token, arguments.allToAll(source, destination));
    }

    @Override
    public final long broadcast(int root, long value) {
        return inline.run(
                token,
                CollectiveKind.BROADCAST,
                root,
                arguments.isRoot(CollectiveKind.BROADCAST, root) ? value : 0,
                null);
    }

    @Override
    public final long allReduce(long value, ReduceOp op) {
        return inline.run(token, CollectiveKind.ALL_REDUCE, NO_ROOT, value, BuiltInReduction.of(DataType.I64, op));
    }

    @Override
    public final double allReduce(double value, ReduceOp op) {
        long bits = Double.doubleToRawLongBits(value);
        return Double.longBitsToDouble(
                inline.run(token, CollectiveKind.ALL_REDUCE, NO_ROOT, bits, BuiltInReduction.of(DataType.DOUBLE, op)));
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
        return exchange(CollectiveKind.ALL_GATHER.call(), bytes);
    }

    /** Gathers bytes of any lengths, for a call that errors are to name. */
    public final List<byte[]> exchange(String call, byte[] bytes) {
        engine.checkUnrestricted(call);
        Blocks all = twoRounds(call, true, new long[] {bytes.length}, Span.of(Memory.of(bytes)));
        List<byte[]> arrays = new ArrayList<>();
        for (int rank = 0; rank < group.size(); rank++) {
            arrays.add(new byte[(int) all.get(rank).size()]);
            Scratch.copy(all.get(rank), Span.of(Memory.of(arrays.get(rank))));
        }
        return arrays;
    }

    @Override
    public final Event allToAllNb(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes) {
        CollectiveKind kind = CollectiveKind.UNEVEN_ALL_TO_ALL;
        Blocks from = arguments.blocks(kind, "source", arguments.source(kind, source), sourceSizes);
        Blocks to = arguments.blocks(kind, "destination", arguments.destination(kind, destination), destinationSizes);
        return team.start(
                token, kind.call(), Signature.of(kind, NO_ROOT, 0), from.all(), collective -> team.algorithms()
                        .planAllToAll(collective, from, to));
    }

    @Override
    public final void allToAll(Memory source, long[] sourceSizes, Memory destination, long[] destinationSizes) {
        // A completion callback may start a collective but not wait, so this refuses before it starts.
        engine.checkUnrestricted(CollectiveKind.UNEVEN_ALL_TO_ALL.call());
        team.await(allToAllNb(source, sourceSizes, destination, destinationSizes));
    }

    @Override
    public final long[][] allToAll(long[][] blocks) {
        return allToAll(blocks, Long.BYTES, Memory::of, long[]::new);
    }

    @Override
    public final int[][] allToAll(int[][] blocks) {
        return allToAll(blocks, Integer.BYTES, Memory::of, int[]::new);
    }

    @Override
    public final double[][] allToAll(double[][] blocks) {
        return allToAll(blocks, Double.BYTES, Memory::of, double[]::new);
    }

    @Override
    public final float[][] allToAll(float[][] blocks) {
        return allToAll(blocks, Float.BYTES, Memory::of, float[]::new);
    }

    @Override
    public final byte[][] allToAll(byte[][] blocks) {
        return allToAll(blocks, Byte.BYTES, Memory::of, byte[]::new);
    }

    private <A> A[] allToAll(A[] blocks, int width, Function<A, Memory> view, IntFunction<A> maker) {
        String call = "allToAll of " + blocks.getClass().getSimpleName();
        engine.checkUnrestricted(call);
        arguments.requireArrayEach(call, blocks);
        long[] sizes = Arrays.stream(blocks).map(view).mapToLong(Memory::size).toArray();
        Blocks from = Blocks.allocate(sizes);
        for (int rank = 0; rank < blocks.length; rank++) {
            Scratch.copy(Span.of(view.apply(blocks[rank])), from.get(rank));
        }
        Blocks to = twoRounds(call, false, sizes, from.all());
        A[] result = blocks.clone();
        for (int rank = 0; rank < result.length; rank++) {
            result[rank] = maker.apply((int) (to.get(rank).size() / width));
            Scratch.copy(to.get(rank), Span.of(view.apply(result[rank])));
        }
        return result;
    }

    @Override
    public final Reservation reserve(String holder) {
        Objects.requireNonNull(holder, "holder");
        return new Reserved(team, inline, engine.lockedGet(() -> team.reserve(token, holder)));
    }

    /**
     * Adds up the ranks' numbers for a set-up call. It takes two rounds for the reason that {@link #twoRounds}
     * gives. An interrupt of {@code supplier} also makes it fail on all ranks.
     */
    public final long[] sum(String call, Supplier<long[]> supplier) {
        Signature first = Signature.ofExchange(call, 0);
        long[] numbers;
        try {
            numbers = supplier.get();
        } catch (GexException e) {
            if (Interrupts.caused(e)) {
                team.start(token, call, first, Span.EMPTY, collective -> {});
                withdraw(call);
            }
            throw e;
        }
        awaitFirstRound(call, team.start(token, call, first, Span.EMPTY, collective -> {}));
        Span bytes = Span.of(Memory.of(numbers));
        Event second = team.start(
                token,
                call,
                Signature.ofExchange(call, 1),
                bytes,
                collective -> collective.contribute(
                        bytes,
                        collective.operatorOf(BuiltInReduction.of(DataType.I64, ReduceOp.ADD)),
                        total -> Scratch.copy(total, bytes)));
        Interrupts.postpone(second::await);
        return numbers;
    }

    private void awaitFirstRound(String call, Event round) {
        try {
            round.await();
        } catch (GexException e) {
            if (Interrupts.caused(e)) {
                withdraw(call);
            }
            throw e;
        }
    }

    private void withdraw(String call) {
        team.abandon(team.start(
                token, call, Signature.ofExchange(call, Signature.WITHDRAWAL), Span.EMPTY, collective -> {}));
    }

    /**
     * Does an all-gather or an all-to-all of some blocks' sizes, and then of their bytes. The transport relies on a team's last
     * call being two collectives.
     *
     * <p>An interrupt ends the wait for the sizes. The rank then starts a withdrawal in place of the second
     * collective, which makes that fail on all ranks. Once the sizes have arrived, every rank is in the call and may
     * complete it at any moment, so a later interrupt only stays set.
     */
    private Blocks twoRounds(String call, boolean gather, long[] sizes, Span bytes) {
        long[] arriving = new long[group.size()];
        awaitFirstRound(call, startRound(call, 0, gather, Blocks.words(sizes), Blocks.words(arriving)));
        Blocks result = Blocks.allocate(arriving);
        Event second = startRound(call, 1, gather, Blocks.uneven(bytes, sizes), result);
        Interrupts.postpone(() -> team.await(second));
        return result;
    }

    private Event startRound(String call, int round, boolean gather, Blocks from, Blocks to) {
        AlgorithmSelector algorithms = team.algorithms();
        return team.start(
                token,
                call,
                Signature.ofExchange(call, round),
                from.all(),
                gather
                        ? collective -> algorithms.planAllGather(collective, from.all(), to)
                        : collective -> algorithms.planAllToAll(collective, from, to));
    }

    private static final class Reserved extends CollectivesImpl implements Reservation {
        private final TeamState.ReservationToken held;

        Reserved(TeamState team, InlineCollective inline, TeamState.ReservationToken token) {
            super(team, inline, token);
            this.held = token;
        }

        @Override
        public void close() {
            engine.locked(() -> team.release(held));
        }
    }
}
