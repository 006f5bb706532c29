package dev.gex.internal.collective.algorithm;

import dev.gex.internal.collective.schedule.RankOrder;
import java.util.ArrayList;
import java.util.List;

/**
 * One member's place in a tree over a rank order: a binary tree of the runs, and within each run a binary tree under its
 * leader. So data crosses between neighbourhoods once for each run.
 *
 * <p>Both levels are search trees, which makes every subtree an unbroken range of positions whatever the root. That is
 * what lets one shape serve ordered reductions, scans, gathers and scatters.
 */
final class Tree {
    private static final int NONE = -1;

    private final RankOrder order;
    private final int rootPosition;
    private final int position;
    private final List<Branch> children = new ArrayList<>();
    private final int childrenBefore;
    private int parent = NONE;
    private int from;
    private int to;

    /** A child, and the positions in its subtree: {@code from} up to but not including {@code to}. */
    record Branch(int rank, int from, int to) {}

    Tree(RankOrder order, int root, int me) {
        this.order = order;
        this.rootPosition = order.positionOf(root);
        this.position = order.positionOf(me);
        int run = order.runAt(position);
        int low = 0;
        int high = order.runs();
        for (int node = order.runAt(rootPosition); node != run; node = (low + high) >>> 1) {
            parent = leaderOf(node);
            low = run > node ? node + 1 : low;
            high = run < node ? node : high;
        }
        from = order.startOf(run);
        to = order.startOf(run + 1);
        for (int node = leaderOf(run); node != position; node = (from + to) >>> 1) {
            parent = node;
            from = position > node ? node + 1 : from;
            to = position < node ? node : to;
        }
        boolean leads = position == leaderOf(run);
        if (leads) {
            addRuns(low, run);
        }
        addPositions(from, position);
        this.childrenBefore = children.size();
        addPositions(position + 1, to);
        if (leads) {
            addRuns(run + 1, high);
            from = order.startOf(low);
            to = order.startOf(high);
        }
    }

    boolean isRoot() {
        return parent == NONE;
    }

    /** Returns the parent's rank. */
    int parent() {
        return order.rankAt(parent);
    }

    /** Returns the children in the order of their positions. */
    List<Branch> children() {
        return children;
    }

    /** Returns how many of the children come before this member. */
    int childrenBefore() {
        return childrenBefore;
    }

    int position() {
        return position;
    }

    /** Returns the first position of this member's subtree. */
    int from() {
        return from;
    }

    /** Returns the position after this member's subtree. */
    int to() {
        return to;
    }

    private int leaderOf(int run) {
        return run == order.runAt(rootPosition) ? rootPosition : (order.startOf(run) + order.startOf(run + 1)) >>> 1;
    }

    private void addRuns(int low, int high) {
        if (low < high) {
            children.add(
                    new Branch(order.rankAt(leaderOf((low + high) >>> 1)), order.startOf(low), order.startOf(high)));
        }
    }

    private void addPositions(int low, int high) {
        if (low < high) {
            children.add(new Branch(order.rankAt((low + high) >>> 1), low, high));
        }
    }
}
