package dev.gex.internal.collective.schedule;

import static dev.gex.stress.model.Interleavings.require;

import dev.gex.WaitMode;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.Wait;
import dev.gex.internal.shm.Doorbell;
import dev.gex.internal.shm.Host;
import dev.gex.internal.wire.Rank;
import dev.gex.stress.model.OnEverySchedule;
import dev.gex.stress.model.Scheduler;
import dev.gex.stress.model.Words;
import org.junit.jupiter.api.Tag;

/** Only the last member to arrive wakes the others, so one must always know that it is the last. */
@Tag("model")
class BarrierTest {
    private static final int BUFFER = 128;
    private static final int SLOT = 4 * BUFFER;
    private static final int ROUNDS = 2;

    /** Two groups of a tree, of which the last three members are in both. */
    private static final int MANY = CombiningTree.FAN_IN + 2;

    @OnEverySchedule
    void theLastToArriveWakesAllOthers() {
        runRounds(3, false);
    }

    @OnEverySchedule
    void theLastToArriveWakesItsLeaderAndThatWakesAllOthers() {
        runRounds(3, true);
    }

    @OnEverySchedule
    void theLastToArriveAtATreeWakesAllOthers() {
        runRounds(MANY, false);
    }

    /** Three ranks are the last three members. The first of them also arrives for any others. */
    private static void runRounds(int size, boolean led) {
        Host host = new Host(3);
        CollectiveArea area = new CollectiveArea(0, 0, size);
        long[] slots = slots(size);
        Doorbell[] doorbells = doorbells(host, size);
        Runnable[] ranks = new Runnable[3];
        for (int rank = 0; rank < ranks.length; rank++) {
            int me = size - ranks.length + rank;
            int first = rank == 0 ? 0 : me;
            ProgressEngine engine = Rank.on(host.rank(me % 3), () -> {}).engine();
            engine.setWaitMode(WaitMode.BLOCK);
            SharedSlots shared = new SharedSlots(area, slots, BUFFER, doorbells, me, led);
            ranks[rank] = () -> {
                for (int round = 0; round < ROUNDS; round++) {
                    for (int other = first; other < me; other++) {
                        arrive(new SharedSlots(area, slots, BUFFER, doorbells, other, led), round);
                    }
                    pass(engine, shared, led, round);
                    Scheduler.dawdle();
                }
            };
        }
        Scheduler.together(ranks);
    }

    /** A leader reads its members' flags before it sets its own, and they read only that. */
    private static void pass(ProgressEngine engine, SharedSlots shared, boolean led, long sequence) {
        boolean leads = led && shared.me() == 0;
        if (!leads) {
            arrive(shared, sequence);
        }
        for (int part = leads ? 1 : 0; part < (led && !leads ? 1 : shared.parts()); part++) {
            long flag = shared.partAddress(part, sequence);
            engine.waits().await(Wait.FLAG, () -> SharedSlots.isPublished(flag, sequence), "barrier");
            requireFor(flag, sequence);
        }
        if (leads) {
            arrive(shared, sequence);
        }
    }

    /** A contribution's size names its round, so that a tree finds a conflict if it combines one too early. */
    private static void arrive(SharedSlots shared, long sequence) {
        long flag = shared.flagAddress(shared.me(), sequence);
        Raw.putLong(flag + SharedSlots.CONTRIBUTION, head());
        Raw.putLong(flag + SharedSlots.CONTRIBUTION + Contribution.SIZE, sequence + 1);
        shared.setFlag(flag, sequence);
    }

    private static void requireFor(long flag, long sequence) {
        long contribution = flag + SharedSlots.CONTRIBUTION;
        require(
                Raw.getLong(contribution) == head() && Raw.getLong(contribution + Contribution.SIZE) == sequence + 1,
                "a flag was set before what it stands for");
    }

    private static long head() {
        return Contribution.head(CollectiveKind.BARRIER, Signature.NO_OPERATOR, 0, 0);
    }

    private static long[] slots(int size) {
        long[] slots = new long[size];
        for (int member = 0; member < size; member++) {
            slots[member] = Words.clear(Host.END + (long) member * SLOT, SLOT);
        }
        return slots;
    }

    private static Doorbell[] doorbells(Host host, int size) {
        Doorbell[] doorbells = new Doorbell[size];
        for (int member = 0; member < size; member++) {
            doorbells[member] = host.rank(member % 3).doorbell();
        }
        return doorbells;
    }
}
