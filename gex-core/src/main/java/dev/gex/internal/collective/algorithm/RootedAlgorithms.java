package dev.gex.internal.collective.algorithm;

import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.Schedule;
import dev.gex.internal.collective.transport.CollectiveTransport;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.Arrays;

/**
 * Schedules broadcasts, gathers and scatters. Small blocks travel together through a
 * {@link Tree}, in logarithmically many steps, and large ones on their own, with no copy in between.
 */
final class RootedAlgorithms {

    private static final int BLOCK_TAG = 0;
    private static final int FIRST_PIECE_TAG = 1;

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
    void gather(int root, Span source, Span destination, boolean small) {
        long nbytes = source.size();
        Blocks blocks = Blocks.even(destination, nbytes);
        if (small) {
            Tree tree = new Tree(order, root, me);
            Blocks packed = Blocks.even(collective.borrow((tree.to() - tree.from()) * nbytes), nbytes);
            passUp(tree, source, packed, tree.from());
            if (me == root) {
                schedule.then(() -> unpack(packed, blocks));
            }
        } else if (me == root) {
            Span mine = collective.apart(source, destination);
            schedule.copySource(mine, blocks.get(me));
            for (int step = 1; step < teamSize; step++) {
                int other = (me + step) % teamSize;
                schedule.receive(other, BLOCK_TAG, blocks.get(other));
            }
        } else {
            schedule.sendSource(root, BLOCK_TAG, source);
        }
    }

    /** Scatters; {@code source} is empty except at the root. */
    void scatter(int root, Span source, Span destination, boolean small) {
        long nbytes = destination.size();
        if (small) {
            scatterByTree(new Tree(order, root, me), Blocks.even(source, nbytes), destination);
        } else if (me == root) {
            Blocks blocks = Blocks.even(source, nbytes).apartFrom(destination, collective);
            for (int step = 1; step < teamSize; step++) {
                int other = (me + step) % teamSize;
                schedule.sendSource(other, BLOCK_TAG, blocks.get(other));
            }
            schedule.copySource(blocks.get(me), destination);
        } else {
            schedule.receive(root, BLOCK_TAG, destination);
        }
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
        int tag = FIRST_PIECE_TAG;
        for (long at = 0; at < data.size(); at += CollectiveTransport.PIECE, tag++) {
            Span piece = data.slice(at, Math.min(CollectiveTransport.PIECE, data.size() - at));
            if (!tree.isRoot()) {
                schedule.receive(tree.parent(), tag, piece);
            }
            for (Tree.Branch child : tree.children()) {
                schedule.sendSource(child.rank(), tag, piece);
            }
        }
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

    private void scatterByTree(Tree tree, Blocks source, Span destination) {
        int first = tree.from();
        Blocks packed = Blocks.even(collective.borrow((tree.to() - first) * destination.size()), destination.size());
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

    private void unpack(Blocks byPosition, Blocks byRank) {
        for (int position = 0; position < teamSize; position++) {
            Scratch.copy(byPosition.get(position), byRank.get(order.rankAt(position)));
        }
    }
}
