package dev.gex.internal.collective;

import dev.gex.internal.memory.Span;
import java.util.Arrays;

/**
 * Plans broadcasts, gathers and scatters. What fits goes in the meeting. Small blocks travel together through a
 * {@link Tree}, in logarithmically many steps, and large ones on their own, with no copy in between.
 */
final class RootedAlgorithms {
    /** The largest block that is worth copying to save a message. */
    private static final int SMALL_BLOCK = 4 << 10;

    private static final int BLOCK_TAG = 0;
    private static final int FIRST_PIECE_TAG = 1;

    private final Collective collective;
    private final RankOrder lineup;
    private final Schedule plan;
    private final int me;
    private final int members;

    RootedAlgorithms(Collective collective, RankOrder lineup) {
        this.collective = collective;
        this.lineup = lineup;
        this.plan = collective.plan();
        this.me = collective.me();
        this.members = collective.members();
    }

    void broadcast(int root, Span data) {
        if (!Collective.fits(1, data.size())) {
            passDown(new Tree(lineup, root, me), data);
        } else if (me == root) {
            collective.contribute(data, 0, data.size(), outcome -> {});
        } else {
            collective.contribute(Span.EMPTY, 0, data.size(), outcome -> Scratch.copy(outcome, data));
        }
    }

    /** Gathers; {@code destination} is empty except at the root. */
    void gather(int root, Span source, Span destination) {
        long nbytes = source.size();
        Blocks blocks = Blocks.even(destination, nbytes);
        if (Collective.fits(members, nbytes)) {
            collective.contribute(source, me * nbytes, members * nbytes, outcome -> {
                if (me == root) {
                    Scratch.copy(outcome, destination);
                }
            });
        } else if (nbytes <= SMALL_BLOCK) {
            Tree tree = new Tree(lineup, root, me);
            Blocks packed = Blocks.even(Scratch.of((tree.to() - tree.from()) * nbytes), nbytes);
            passUp(tree, source, packed, tree.from());
            if (me == root) {
                plan.then(() -> unpack(packed, blocks));
            }
        } else if (me == root) {
            Span mine = Scratch.apart(source, destination);
            plan.copySource(mine, blocks.get(me));
            for (int step = 1; step < members; step++) {
                int other = (me + step) % members;
                plan.receive(other, BLOCK_TAG, blocks.get(other));
            }
        } else {
            plan.sendSource(root, BLOCK_TAG, source);
        }
    }

    /** Scatters; {@code source} is empty except at the root. */
    void scatter(int root, Span source, Span destination) {
        long nbytes = destination.size();
        if (Collective.fits(members, nbytes)) {
            collective.contribute(
                    source, 0, members * nbytes, outcome -> outcome.copyTo(me * nbytes, destination, 0, nbytes));
        } else if (nbytes <= SMALL_BLOCK) {
            scatterByTree(new Tree(lineup, root, me), Blocks.even(source, nbytes), destination);
        } else if (me == root) {
            Blocks blocks = Blocks.even(source, nbytes).apartFrom(destination);
            for (int step = 1; step < members; step++) {
                int other = (me + step) % members;
                plan.sendSource(other, BLOCK_TAG, blocks.get(other));
            }
            plan.copySource(blocks.get(me), destination);
        } else {
            plan.receive(root, BLOCK_TAG, destination);
        }
    }

    void allGather(Span source, Blocks destination) {
        Span all = destination.all();
        if (Collective.fits(1, all.size())) {
            collective.contribute(source, destination.offsetOf(me), all.size(), outcome -> Scratch.copy(outcome, all));
        } else if (all.size() / members <= SMALL_BLOCK) {
            long[] sizes = new long[members];
            Arrays.setAll(sizes, position -> destination.sizeOf(lineup.memberAt(position)));
            Blocks packed = Blocks.uneven(Scratch.of(all.size()), sizes);
            Tree tree = new Tree(lineup, lineup.memberAt(members / 2), me);
            // What comes down cannot overwrite what has yet to go up, because the root has had all of that.
            passUp(tree, source, packed, 0);
            passDown(tree, packed.all());
            plan.then(() -> unpack(packed, destination));
        } else {
            passRound(Scratch.apart(source, all), destination);
        }
    }

    /** Sends each piece on as soon as it is here. */
    private void passDown(Tree tree, Span data) {
        int tag = FIRST_PIECE_TAG;
        for (long at = 0; at < data.size(); at += CollectiveTransport.PIECE, tag++) {
            Span piece = data.slice(at, Math.min(CollectiveTransport.PIECE, data.size() - at));
            if (!tree.isRoot()) {
                plan.receive(tree.parent(), tag, piece);
            }
            for (Tree.Branch child : tree.children()) {
                plan.sendSource(child.member(), tag, piece);
            }
        }
    }

    /** Collects a subtree's blocks in {@code packed}, whose first is that of position {@code first}, and sends them on. */
    private void passUp(Tree tree, Span source, Blocks packed, int first) {
        Scratch.copy(source, packed.get(tree.position() - first));
        for (Tree.Branch child : tree.children()) {
            plan.receive(child.member(), BLOCK_TAG, packed.range(child.from() - first, child.to() - first));
        }
        if (!tree.isRoot()) {
            plan.send(tree.parent(), BLOCK_TAG, packed.range(tree.from() - first, tree.to() - first));
        }
    }

    private void scatterByTree(Tree tree, Blocks source, Span destination) {
        int first = tree.from();
        Blocks packed = Blocks.even(Scratch.of((tree.to() - first) * destination.size()), destination.size());
        if (tree.isRoot()) {
            for (int position = 0; position < members; position++) {
                Scratch.copy(source.get(lineup.memberAt(position)), packed.get(position));
            }
        } else {
            plan.receive(tree.parent(), BLOCK_TAG, packed.all());
        }
        for (Tree.Branch child : tree.children()) {
            plan.send(child.member(), BLOCK_TAG, packed.range(child.from() - first, child.to() - first));
        }
        plan.then(() -> Scratch.copy(packed.get(tree.position() - first), destination));
    }

    /** A ring, in which every link is busy all the time and a block enters each neighbourhood once. */
    private void passRound(Span source, Blocks destination) {
        int position = lineup.positionOf(me);
        int next = lineup.memberAt((position + 1) % members);
        int previous = lineup.memberAt((position + members - 1) % members);
        if (members > 1) {
            plan.sendSource(next, me, source);
        }
        plan.copySource(source, destination.get(me));
        for (int step = 1; step < members; step++) {
            int owner = lineup.memberAt((position + members - step) % members);
            plan.receive(previous, owner, destination.get(owner));
            if (owner != next) {
                plan.send(next, owner, destination.get(owner));
            }
        }
    }

    private void unpack(Blocks byPosition, Blocks byRank) {
        for (int position = 0; position < members; position++) {
            Scratch.copy(byPosition.get(position), byRank.get(lineup.memberAt(position)));
        }
    }
}
