package dev.gex.internal.collective.schedule;

import dev.gex.Reduction;
import dev.gex.internal.collective.transport.Awaited;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.memory.Span;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The all-reduce of the ranks' {@linkplain Contribution contributions} with which every collective begins. Each node
 * group's contributions go to its leader, the leaders combine theirs by recursive doubling, and the result returns
 * along the same paths. If the team is one node group with shared slots, each rank reads all contributions itself, or
 * in a large one the result of the {@link CombiningTree}.
 *
 * <p>The pattern of communication depends only on the team, so it completes even if the ranks called different
 * collectives. Contributions are always combined in the team's {@link RankOrder}.
 */
final class HeaderAllReduce {
    /** One tag is enough, because no rank sends twice to another in this phase. */
    private static final int TAG = -1;

    private final NodeGroup node;
    private final Schedule schedule;
    private final long sequence;
    private final Reduction.@Nullable Operator operator;
    private final IntArrayList children = new IntArrayList();

    /** The combination of the contributions seen so far, and at the end of all of them. */
    private Span contribution;

    private record Flag(int from, long flag, long sequence) implements Awaited {
        @Override
        public boolean hasArrived() {
            return SharedSlots.isPublished(flag, sequence);
        }
    }

    /**
     * Adds the steps to an empty schedule. This rank must have finished the header of the team's previous collective.
     */
    HeaderAllReduce(
            NodeGroup node,
            Schedule schedule,
            long sequence,
            Span contribution,
            Reduction.@Nullable Operator operator) {
        this.node = node;
        this.schedule = schedule;
        this.sequence = sequence;
        this.contribution = contribution;
        this.operator = operator;
        if (node.isSetUp()) {
            build();
        } else {
            node.scheduleSetUp(schedule);
            schedule.then(this::build);
        }
    }

    Schedule schedule() {
        return schedule;
    }

    /** Returns the combination of all contributions, once the schedule is done. */
    Span result() {
        return contribution;
    }

    private void build() {
        SharedSlots shared = node.sharedSlots();
        if (shared == null) {
            buildTree();
        } else if (node.count() == 1) {
            shared.publish(sequence, contribution);
            for (int i = 0; i < node.size() && shared.comesByMessage(node.index(), sequence); i++) {
                if (i != node.index()) {
                    schedule.sendNow(node.rankAt(i), TAG, contribution);
                }
            }
            awaitAll(shared);
            schedule.then(() -> receiveRest(shared));
        } else if (node.index() == 0) {
            awaitAll(shared);
            schedule.then(() -> contribution = fold(i -> shared.read(shared.flagAddress(i, sequence))));
            buildAmongLeaders();
            schedule.then(() -> shared.publish(sequence, contribution));
        } else {
            shared.publish(sequence, contribution);
            awaitFlag(shared, 0);
            schedule.then(() -> contribution = shared.read(shared.flagAddress(0, sequence)));
        }
        if (!children.isEmpty()) {
            schedule.then(() -> {
                for (int i = children.size() - 1; i >= 0; i--) {
                    schedule.sendNow(children.getInt(i), TAG, contribution);
                }
            });
        }
    }

    private void awaitAll(SharedSlots shared) {
        for (int i = 0; i < node.size(); i++) {
            if (i != node.index()) {
                awaitFlag(shared, i);
            }
        }
        if (shared.parts() < node.size()) {
            // The members' flags are awaited too, so that a long wait can name those that have not come.
            schedule.await(new Flag(Awaited.NOBODY, shared.partAddress(0, sequence), sequence));
        }
    }

    /** Waits for the contributions that have found no room in shared memory, and combines all. */
    private void receiveRest(SharedSlots shared) {
        ReceiveRequest[] sent = new ReceiveRequest[node.size()];
        for (int i = 0; i < sent.length; i++) {
            if (i != node.index() && shared.comesByMessage(i, sequence)) {
                sent[i] = schedule.receive(node.rankAt(i), TAG);
            }
        }
        schedule.then(() -> {
            contribution = shared.hasResult()
                    ? shared.read(shared.partAddress(0, sequence))
                    : fold(i -> sent[i] != null ? sent[i].bytes() : shared.read(shared.flagAddress(i, sequence)));
            shared.releasePayloads(sequence);
        });
    }

    /** Combines this member's contribution with those of the others, which a function gives by their index. */
    private Span fold(IntFunction<Span> others) {
        List<Span> parts = new ArrayList<>(node.size());
        for (int i = 0; i < node.size(); i++) {
            Span next = i == node.index() ? contribution : others.apply(i);
            if (!Contribution.agree(contribution, next)) {
                return Contribution.merge(contribution, next, operator);
            }
            parts.add(next);
        }
        if (operator == null) {
            return Contribution.concatenate(parts);
        }
        Span all = parts.get(0);
        for (int i = 1; i < parts.size(); i++) {
            all = Contribution.merge(all, parts.get(i), operator);
        }
        return all;
    }

    private void awaitFlag(SharedSlots shared, int index) {
        schedule.await(new Flag(node.rankAt(index), shared.flagAddress(index, sequence), sequence));
    }

    /** Reduces along a binomial tree over the node group. */
    private void buildTree() {
        int index = node.index();
        for (int bit = 1; (index & bit) == 0 && index + bit < node.size(); bit <<= 1) {
            receiveFromChild(node.rankAt(index + bit));
        }
        if (index == 0) {
            buildAmongLeaders();
        } else {
            exchangeWithParent(node.rankAt(index - Integer.lowestOneBit(index)));
        }
    }

    /** The first groups combine in pairs until a power of two remain, and those use recursive doubling. */
    private void buildAmongLeaders() {
        int doubling = Integer.highestOneBit(node.count());
        int pairs = node.count() - doubling;
        int number = node.number();
        if (number < 2 * pairs) {
            if (number % 2 == 1) {
                exchangeWithParent(node.leaderOf(number - 1));
                return;
            }
            receiveFromChild(node.leaderOf(number + 1));
        }
        int place = number < 2 * pairs ? number / 2 : number - pairs;
        for (int bit = 1; bit < doubling; bit <<= 1) {
            int otherPlace = place ^ bit;
            int partner = node.leaderOf(otherPlace < pairs ? 2 * otherPlace : otherPlace + pairs);
            schedule.then(() -> schedule.sendNow(partner, TAG, contribution));
            ReceiveRequest theirs = schedule.receive(partner, TAG);
            schedule.then(() -> contribution = otherPlace < place
                    ? Contribution.merge(theirs.bytes(), contribution, operator)
                    : Contribution.merge(contribution, theirs.bytes(), operator));
        }
    }

    /** Combines the contribution of a rank that comes next in the order, and notes that it needs the result. */
    private void receiveFromChild(int child) {
        children.addInt(child);
        ReceiveRequest theirs = schedule.receive(child, TAG);
        schedule.then(() -> contribution = Contribution.merge(contribution, theirs.bytes(), operator));
    }

    private void exchangeWithParent(int leader) {
        schedule.then(() -> schedule.sendNow(leader, TAG, contribution));
        ReceiveRequest result = schedule.receive(leader, TAG);
        schedule.then(() -> contribution = result.bytes());
    }
}
