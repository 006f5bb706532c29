package dev.gex.internal.collective.algorithm;

import dev.gex.Reduction;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.NodeGroup;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.group.Group;
import dev.gex.internal.group.Topology;
import dev.gex.internal.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the algorithm of each collective of a team, from its size and the placement of the ranks. Every rank makes the
 * same choice. All the thresholds are here.
 */
public final class AlgorithmSelector {
    /** The largest block that is worth copying into a packed message, to save a message of its own. */
    private static final int PACKED_BLOCK = 4 << 10;

    /** With the header, each rank combines all the operands, where a ring shares that work. */
    private static final int MAX_HEADER_OPERAND = 32 << 10;

    /** Up to this many ranks, a message to each is no more than Bruck's algorithm would send. */
    private static final int FEW_RANKS = 4;

    /** Bruck's algorithm forwards each block several times, which pays only for small ones. */
    private static final int BRUCK_BLOCK = 256;

    /**
     * Recursive doubling sends and combines all the data in each round, which pays only up to about these sizes. Two ranks on
     * udp reduce 32 KiB in 28 µs by it, in 36 by the ring, and in 45 with the header.
     */
    private static final int DOUBLING_BYTES = 32 << 10;

    private static final int DOUBLING_RANKS = 8;

    // A ring takes two steps for each rank, so each rank's share must be large enough to hide a step's latency.
    private static final int RING_SHARE_PER_RANK = 1 << 10;
    private static final int RING_SHARE = 16 << 10;

    private final Group group;
    private final Topology topology;
    private final RankOrder order;
    private final int teamSize;
    private final NodeGroup node;
    private @Nullable RankOrder byRank;

    /** Makes the selector of a team whose headers are combined in {@code order}. */
    public AlgorithmSelector(Group group, Topology topology, RankOrder order, NodeGroup node) {
        this.group = group;
        this.topology = topology;
        this.order = order;
        this.teamSize = group.size();
        this.node = node;
    }

    /** Says whether all of a collective's data travels with its header. Needs no lock. */
    public boolean fitsHeader(CollectiveRequest request) {
        Reduction reduction = request.reduction();
        boolean combined = reduction != null && !request.isScan();
        if (reduction != null
                && (request.source().size() > MAX_HEADER_OPERAND
                        || (combined && !reduction.isCommutative() && !order.isInRankOrder()))) {
            return false;
        }
        long sources = node.isWholeTeam() || combined || request.isFromRoot() ? 1 : teamSize;
        return request.sourceSize(teamSize) <= node.maxPayload(combined) / sources;
    }

    /** Fills in the schedule of a collective. */
    public void plan(Collective collective, CollectiveRequest request) {
        if (fitsHeader(request)) {
            HeaderAlgorithms.plan(collective, order, request);
            return;
        }
        Span source = request.source();
        Span destination = request.destination();
        long size = request.size();
        int root = request.root();
        RootedAlgorithms rooted = new RootedAlgorithms(collective, order);
        switch (request.kind()) {
            case BROADCAST -> rooted.broadcast(root, root == group.rank() ? source : destination);
            case GATHER -> {
                if (size <= PACKED_BLOCK) {
                    rooted.gather(root, source, destination);
                } else {
                    new AllToAllAlgorithms(collective, Blocks.only(source, root), blocks(destination)).direct();
                }
            }
            case SCATTER -> {
                if (size <= PACKED_BLOCK) {
                    rooted.scatter(root, blocks(source), destination);
                } else {
                    new AllToAllAlgorithms(collective, blocks(source), Blocks.only(destination, root)).direct();
                }
            }
            case ALL_GATHER -> planAllGather(collective, source, blocks(destination));
            case ALL_TO_ALL ->
                new AllToAllAlgorithms(collective, blocks(source), blocks(destination)).even(bruckLimit());
            default -> planReduction(collective, request);
        }
    }

    /** Fills in the schedule of an all-gather whose blocks may differ in size. */
    public void planAllGather(Collective collective, Span source, Blocks destination) {
        long total = destination.all().size();
        if (total <= node.maxPayload(false)) {
            HeaderAlgorithms.gather(collective, order, source, destination, 0, 0);
        } else if (total / teamSize <= PACKED_BLOCK) {
            new RootedAlgorithms(collective, order).allGather(source, destination);
        } else {
            new RingAlgorithms(collective, order).allGather(source, destination);
        }
    }

    /** Fills in the schedule of an all-to-all whose blocks may differ in size. */
    public void planAllToAll(Collective collective, Blocks source, Blocks destination) {
        new AllToAllAlgorithms(collective, source, destination).uneven(bruckLimit());
    }

    private void planReduction(Collective collective, CollectiveRequest request) {
        Reduction reduction = request.requireReduction();
        Span source = request.source();
        Span destination = request.destination();
        CollectiveKind kind = request.kind();
        boolean builtIn = reduction instanceof BuiltInReduction;
        boolean large =
                teamSize > 1 && source.size() / teamSize >= Math.min(RING_SHARE, (long) RING_SHARE_PER_RANK * teamSize);
        // Neighbours that doubled would each send the data over the network.
        boolean doubles = order.runs() == teamSize
                && teamSize > 1
                && teamSize <= DOUBLING_RANKS
                && source.size() <= DOUBLING_BYTES;

        if (kind == CollectiveKind.ALL_REDUCE && doubles && reduction instanceof BuiltInReduction operator) {
            RecursiveDoubling.allReduce(collective, order, source, destination, operator);
        } else if (kind == CollectiveKind.ALL_REDUCE && large && reduction.isCommutative()) {
            new RingAlgorithms(collective, order).allReduce(source, destination, reduction);
        } else if (kind == CollectiveKind.REDUCE_SCATTER && large && builtIn) {
            new RingAlgorithms(collective, order).reduceScatter(source, destination, reduction);
        } else if (kind == CollectiveKind.REDUCE_SCATTER) {
            Span all = builtIn ? collective.borrow(source.size()) : Scratch.of(source.size());
            tree(collective, request, all).allReduce();
            collective
                    .schedule()
                    .then(() -> all.copyTo(request.offsetFor(group.rank()), destination, 0, destination.size()));
        } else if (request.isScan()) {
            tree(collective, request, destination).scan(kind == CollectiveKind.SCAN);
        } else if (kind == CollectiveKind.REDUCE) {
            tree(collective, request, destination).reduce(request.root());
        } else {
            tree(collective, request, destination).allReduce();
        }
    }

    private ReduceAlgorithms tree(Collective collective, CollectiveRequest request, Span destination) {
        Reduction reduction = request.requireReduction();
        boolean ordered = request.isScan() || !reduction.isCommutative();
        return new ReduceAlgorithms(
                collective, ordered ? strictOrder() : order, request.source(), destination, reduction);
    }

    private Blocks blocks(Span all) {
        return Blocks.even(all, all.size() / teamSize);
    }

    private RankOrder strictOrder() {
        if (byRank == null) {
            byRank = order.isInRankOrder() ? order : RankOrder.byRank(group, topology);
        }
        return byRank;
    }

    /** Returns the largest block for which an all-to-all uses Bruck's algorithm, or -1. */
    private long bruckLimit() {
        return teamSize > FEW_RANKS ? BRUCK_BLOCK : -1;
    }
}
