package dev.gex.internal.collective.schedule;

import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.reduction.Combiner;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import org.jspecify.annotations.Nullable;

/**
 * Combines the contributions of a large node group in two levels, so that a member reads one result and not every slot.
 * The last to arrive in each group of {@link #FAN_IN} combines that group's, and the last of those combines the groups'.
 * So no member depends on another's polling, and the order of the operands does not depend on who came last.
 *
 * <p>A node has the layout of a flag and its contribution, and lives in the slot of one member, as does its count of
 * arrivals. One place for each is enough, since a node is written again only once all below it have read the result.
 *
 * <p>Only a built-in reduction's payloads are combined. Any others stay in the members' slots, where the counts'
 * atomic updates have made them visible.
 */
final class CombiningTree {
    static final int FAN_IN = 16;

    /** The member in whose slot the root lives. A group's node is in that of its first member. */
    private static final int ROOT = 1;

    /** Stands for the reporter in a node whose members have payloads that it does not hold. */
    private static final int PARTIAL = -1;

    private final SharedSlots slots;
    private final Combiner combiner = new Combiner();

    // Views of the operands, which are reused so that a collective allocates nothing.
    private final Span total = Span.wrap(0, 0, this);
    private final Span next = Span.wrap(0, 0, this);

    CombiningTree(SharedSlots slots) {
        this.slots = slots;
    }

    /** Returns the address of the flag that is set once all have arrived. The result's contribution follows it. */
    long resultFlag() {
        return slots.nodeAddress(ROOT);
    }

    /** Says whether the result stands for all contributions, or whether the members' slots must be read. */
    boolean isWhole() {
        Span result = Span.wrap(resultFlag() + SharedSlots.CONTRIBUTION, Contribution.PAYLOAD, this);
        return !Contribution.isConflict(result) && result.getInt(Contribution.REPORTING_RANK) != PARTIAL;
    }

    /** Counts this member, whose contribution is in its slot, and says whether it was the last of all. */
    boolean arrive(long sequence) {
        int first = slots.me() - slots.me() % FAN_IN;
        int end = Math.min(slots.size(), first + FAN_IN);
        if (!isLast(first, end - first)) {
            return false;
        }
        for (int member = first; member < end; member++) {
            add(slots.nodeAddress(first), slots.flagAddress(member, sequence), member == first);
        }
        if (!isLast(ROOT, (slots.size() + FAN_IN - 1) / FAN_IN)) {
            return false;
        }
        for (int group = 0; group < slots.size(); group += FAN_IN) {
            add(resultFlag(), slots.nodeAddress(group), group == 0);
        }
        Raw.putLongRelease(resultFlag(), sequence + 1);
        return true;
    }

    private boolean isLast(int node, int expected) {
        boolean last = Raw.getAndAddInt(slots.arrivalsAddress(node), 1) == expected - 1;
        if (last) {
            Raw.putInt(slots.arrivalsAddress(node), 0);
        }
        return last;
    }

    /** Adds the contribution after one flag to the node after another. */
    private void add(long nodeFlag, long flag, boolean isFirst) {
        long node = nodeFlag + SharedSlots.CONTRIBUTION;
        long part = flag + SharedSlots.CONTRIBUTION;
        long head = Raw.getLong(part);
        int payload = Math.min(slots.room(), Contribution.payloadLength(head));
        BuiltInReduction reduction = reductionOf(head);
        total.rebase(node, Contribution.PAYLOAD, this);
        next.rebase(part, Contribution.PAYLOAD, this);
        if (isFirst) {
            Raw.copy(null, part, null, node, Contribution.PAYLOAD + (reduction == null ? 0L : payload));
        } else if (!Contribution.agree(total, next)) {
            Raw.putLong(node, Contribution.head(CollectiveKind.CONFLICT, Signature.NO_OPERATOR, 0, 0));
        } else if (reduction != null && payload > 0) {
            total.rebase(node + Contribution.PAYLOAD, payload, this);
            next.rebase(part + Contribution.PAYLOAD, payload, this);
            combiner.combine(reduction, total, next, total);
        }
        if ((reduction == null && payload > 0) || Raw.getInt(part + Contribution.REPORTING_RANK) == PARTIAL) {
            Raw.putInt(node + Contribution.REPORTING_RANK, PARTIAL);
        }
    }

    private static @Nullable BuiltInReduction reductionOf(long head) {
        return Contribution.isScan(head) ? null : Signature.builtInOf(Contribution.operator(head));
    }
}
