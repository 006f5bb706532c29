package dev.gex.internal.collective.algorithm;

import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.Schedule;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.Arrays;

/** Schedules broadcasts, and gathers and scatters of small blocks, which travel together through a {@link Tree}. */
final class RootedAlgorithms {
    /** The pieces of a broadcast have their numbers as tags. */
    private static final int BLOCK_TAG = Integer.MAX_VALUE;

    private final Collective collective;
    private final RankOrder order;
    private final Schedule schedule;
    private final int me;
    private final int teamSize;

    RootedAlgorithms(Collective collective, RankOrder order) {
        this.collective = collective;
        this.order = order;
        this.schedule = collective.schedule();
        this.me = collective.rank();
        this.teamSize = collective.teamSize();
    }

    void broadcast(int root, Span data) {
        passDown(new Tree(order, root, me), data);
    }

    /** Gathers; {@code destination} is empty except at the root. */
    void gather(int root, Span source, Span destination) {
        Tree tree = new Tree(order, root, me);
        Blocks packed = packed(tree, source.size());
        passUp(tree, source, packed, tree.from());
        if (me == root) {
            schedule.then(() -> unpack(packed, Blocks.even(destination, source.size())));
        }
    }

    /** Scatters; {@code source} is empty except at the root. */
    void scatter(int root, Blocks source, Span destination) {
        Tree tree = new Tree(order, root, me);
        int first = tree.from();
        Blocks packed = packed(tree, destination.size());
        if (tree.isRoot()) {
            for (int position = 0; position < teamSize; position++) {
                Scratch.copy(source.get(order.rankAt(position)), packed.get(position));
            }
        } else {
            schedule.receive(tree.parent(), BLOCK_TAG, packed.all());
        }
        for (Tree.Branch child : tree.children()) {
            schedule.send(child.rank(), BLOCK_TAG, packed.range(child.from() - first, child.to() - first));
        }
        schedule.then(() -> Scratch.copy(packed.get(tree.position() - first), destination));
    }

    /** Gathers small blocks up the tree, and broadcasts them all down it. */
    void allGather(Span source, Blocks destination) {
        long[] sizes = new long[teamSize];
        Arrays.setAll(sizes, position -> destination.sizeOf(order.rankAt(position)));
        Blocks packed = Blocks.uneven(collective.borrow(destination.all().size()), sizes);
        Tree tree = new Tree(order, order.rankAt(teamSize / 2), me);
        // What comes down cannot overwrite what has yet to go up, because the root has had all of that.
        passUp(tree, source, packed, 0);
        passDown(tree, packed.all());
        schedule.then(() -> unpack(packed, destination));
    }

    /** Sends each piece on as soon as it is here. */
    private void passDown(Tree tree, Span data) {
        Blocks.forEachPiece(data, (piece, tag) -> {
            if (!tree.isRoot()) {
                schedule.receive(tree.parent(), tag, piece);
            }
            for (Tree.Branch child : tree.children()) {
                schedule.sendSource(child.rank(), tag, piece);
            }
        });
    }

    /** Collects a subtree's blocks in {@code packed}, whose first is that of position {@code first}, and sends them on. */
    private void passUp(Tree tree, Span source, Blocks packed, int first) {
        Scratch.copy(source, packed.get(tree.position() - first));
        for (Tree.Branch child : tree.children()) {
            schedule.receive(child.rank(), BLOCK_TAG, packed.range(child.from() - first, child.to() - first));
        }
        if (!tree.isRoot()) {
            schedule.send(tree.parent(), BLOCK_TAG, packed.range(tree.from() - first, tree.to() - first));
        }
    }

    /** Returns room for a block of each rank in a subtree. */
    private Blocks packed(Tree tree, long nbytes) {
        return Blocks.even(collective.borrow((tree.to() - tree.from()) * nbytes), nbytes);
    }

    private void unpack(Blocks byPosition, Blocks byRank) {
        for (int position = 0; position < teamSize; position++) {
            Scratch.copy(byPosition.get(position), byRank.get(order.rankAt(position)));
        }
    }
}
