package dev.gex.internal.collective.algorithm;

import dev.gex.Reduction;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.Schedule;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.ArrayDeque;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Schedules reductions and scans along a {@link Tree}, in pieces. If more ranks than the root need the result, earlier
 * pieces travel down while later ones travel up. Operands are combined in a fixed order and never in that of their
 * arrival, so a result repeats exactly.
 */
final class ReduceAlgorithms {
    /** The pieces that a child may send ahead of its parent, which bounds the parent's memory. */
    private static final int PIPELINE_DEPTH = 16;

    private static final int UP = 0;
    private static final int DOWN = 1;
    private static final int CREDIT = 2;
    private static final int TAGS = 3;

    private final RankOrder order;
    private final Schedule schedule;
    private final Reduction.Operator operator;
    private final List<Span> source;
    private final List<Span> destination;
    private final int pieces;
    private final int me;

    /** Prepares to build a schedule; {@code destination} is empty on a rank that gets no result. */
    ReduceAlgorithms(Collective collective, RankOrder order, Span source, Span destination, Reduction reduction) {
        this.order = order;
        this.schedule = collective.schedule();
        this.operator = collective.operatorOf(reduction);
        this.source = Blocks.pieces(operands(collective, source, destination, reduction), reduction.elementSize());
        this.destination = Blocks.pieces(destination, reduction.elementSize());
        this.pieces = this.source.size();
        this.me = collective.rank();
    }

    /**
     * Returns the source, or a copy if the result would overwrite it. In place is safe as it is, because a piece of the result
     * is written only after that piece of the source has been used.
     */
    static Span operands(Collective collective, Span source, Span destination, Reduction reduction) {
        if (Scratch.coincide(source, destination) || !Scratch.overlap(source, destination)) {
            return source;
        }
        return reduction instanceof BuiltInReduction ? collective.apart(source, destination) : Scratch.copyOf(source);
    }

    void reduce(int root) {
        Tree tree = new Tree(order, root, me);
        for (int piece = 0; piece < pieces; piece++) {
            reduceUp(tree, piece, false);
        }
    }

    void allReduce() {
        Tree tree = balancedTree();
        pipeline(piece -> reduceUp(tree, piece, false), piece -> {
            Span result = destination.get(piece);
            if (!tree.isRoot()) {
                schedule.receive(tree.parent(), tag(piece, DOWN), result);
            }
            for (Tree.Branch child : tree.children()) {
                schedule.send(child.rank(), tag(piece, DOWN), result);
            }
        });
    }

    /** Schedules a scan. The tree's positions must be in rank order. */
    void scan(boolean inclusive) {
        Tree tree = balancedTree();
        ArrayDeque<ReceiveRequest[]> received = new ArrayDeque<>();
        pipeline(
                piece -> received.add(reduceUp(tree, piece, true)),
                piece -> scanDown(tree, piece, received.remove(), inclusive));
    }

    private Tree balancedTree() {
        return new Tree(order, order.rankAt(order.size() / 2), me);
    }

    /**
     * Every rank schedules the same sequence of steps up and down, and none depends on a later one, so there is no
     * deadlock.
     */
    private void pipeline(IntConsumer up, IntConsumer down) {
        int lag = 2 * (Integer.SIZE - Integer.numberOfLeadingZeros(order.size()));
        for (int piece = 0; piece < pieces + lag; piece++) {
            if (piece < pieces) {
                up.accept(piece);
            }
            if (piece >= lag) {
                down.accept(piece - lag);
            }
        }
    }

    /** Combines a subtree's total and sends it up. Returns the children's, which a scan keeps for the way down. */
    private ReceiveRequest[] reduceUp(Tree tree, int piece, boolean scan) {
        ReceiveRequest[] parts = receiveFromChildren(tree, piece);
        if (scan && tree.isRoot()) {
            return parts;
        }
        schedule.then(() -> {
            int before = tree.childrenBefore();
            Span total = sourcePiece(piece);
            for (int i = before; i < parts.length; i++) {
                Span right = scan ? Scratch.copyOf(parts[i].bytes()) : parts[i].bytes();
                operator.combine(total, right);
                total = right;
            }
            if (tree.isRoot()) {
                Scratch.copy(total, destination.get(piece));
                total = destination.get(piece);
            } else if (before > 0 && before == parts.length) {
                total = Scratch.copyOf(total);
            }
            for (int i = before - 1; i >= 0; i--) {
                operator.combine(parts[i].bytes(), total);
            }
            if (!tree.isRoot()) {
                schedule.sendNow(tree.parent(), tag(piece, UP), total);
            }
        });
        return parts;
    }

    /** Tells each child the total of all ranks before its subtree, if there are any. */
    private void scanDown(Tree tree, int piece, ReceiveRequest[] parts, boolean inclusive) {
        ReceiveRequest earlier = tree.from() == 0 ? null : schedule.receive(tree.parent(), tag(piece, DOWN));
        schedule.then(() -> {
            Span prefix = earlier == null ? null : earlier.bytes();
            int before = tree.childrenBefore();
            for (int i = 0; i <= parts.length; i++) {
                if (i == before) {
                    Span through = join(prefix, sourcePiece(piece));
                    Span result = inclusive ? through : prefix;
                    if (result != null) {
                        Scratch.copy(result, destination.get(piece));
                    }
                    prefix = through;
                }
                if (i < parts.length) {
                    if (prefix != null) {
                        schedule.sendNow(parts[i].from(), tag(piece, DOWN), prefix);
                    }
                    if (i < before || i + 1 < parts.length) {
                        prefix = join(prefix, parts[i].bytes());
                    }
                }
            }
        });
    }

    /** Waits for the children's pieces and for credit to send this rank's, and gives the children credit in turn. */
    private ReceiveRequest[] receiveFromChildren(Tree tree, int piece) {
        List<Tree.Branch> children = tree.children();
        ReceiveRequest[] parts = new ReceiveRequest[children.size()];
        for (int i = 0; i < parts.length; i++) {
            parts[i] = schedule.receive(children.get(i).rank(), tag(piece, UP));
        }
        if (piece % (PIPELINE_DEPTH / 2) == 0) {
            if (piece >= PIPELINE_DEPTH && !tree.isRoot()) {
                schedule.receive(tree.parent(), tag(piece, CREDIT));
            }
            if (piece + PIPELINE_DEPTH < pieces) {
                children.forEach(child -> schedule.send(child.rank(), tag(piece + PIPELINE_DEPTH, CREDIT), Span.EMPTY));
            }
        }
        return parts;
    }

    /** Combines into new memory. */
    private Span join(@Nullable Span left, Span right) {
        Span result = Scratch.copyOf(right);
        if (left != null) {
            operator.combine(left, result);
        }
        return result;
    }

    private Span sourcePiece(int piece) {
        return schedule.source(source.get(piece));
    }

    private static int tag(int piece, int purpose) {
        return piece * TAGS + purpose;
    }
}
