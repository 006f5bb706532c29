package dev.gex.internal.collective.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.memory.Span;
import dev.gex.internal.shm.Doorbell;
import dev.gex.internal.shm.InboxLayout;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.SharedMemory.Region;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The members of a team, driven in turn by one thread. In a barrier, each goes to sleep once it has arrived. */
class SharedSlotsTest {
    private static final int BELL = 256;

    @ParameterizedTest
    @ValueSource(ints = {2, 16, 17, 72, 128, 256})
    void aStaggeredBarrierWakesEachMemberOnceAndOnlyAtItsEnd(int size) {
        JvmMemory memory = new JvmMemory();
        CollectiveArea area = new CollectiveArea(0, 0, size);
        int stride = BELL + area.slotSize();
        Region region = memory.create((long) size * stride, true);
        long[] addresses = new long[size];
        Doorbell[] doorbells = new Doorbell[size];
        int[] wakeUps = new int[size];
        for (int i = 0; i < size; i++) {
            int member = i;
            addresses[i] = region.address() + (long) i * stride + BELL;
            doorbells[i] = new Doorbell(memory, region, addresses[i] - BELL);
            doorbells[i].listen(() -> wakeUps[member]++);
        }
        List<SharedSlots> members = new ArrayList<>(IntStream.range(0, size)
                .mapToObj(me -> new SharedSlots(area, addresses, area.bufferSize(), doorbells, me, false))
                .toList());
        Random random = new Random(size);
        for (long sequence = 0; sequence < 5; sequence++) {
            Collections.shuffle(members, random);
            for (SharedSlots member : members) {
                assertThat(wakeUps).containsOnly(0);
                assertThat(isOver(member, sequence)).isFalse();
                Signature barrier = Signature.of(CollectiveKind.BARRIER, Signature.NO_ROOT, 0);
                member.publish(sequence, Contribution.of(barrier, member.me(), Span.EMPTY));
                doorbells[member.me()].arm();
            }
            for (SharedSlots member : members) {
                assertThat(isOver(member, sequence)).isTrue();
                assertThat(member.parts()).isLessThanOrEqualTo(16);
                assertThat(wakeUps[member.me()]).isEqualTo(member == members.get(size - 1) ? 0 : 1);
                wakeUps[member.me()] = 0;
                doorbells[member.me()].disarm();
                doorbells[member.me()].takeRing();
            }
        }
    }

    /** The collective is aborted, so nobody gives its buffers back. Both members are endpoints of one process. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLargeBuffersOfABrokenTeamAreFreeOnceAllHaveLeftIt(boolean slotsAreReused) {
        int size = InboxLayout.collectiveAreaSize(2);
        Region region = new JvmMemory().create(size, true);
        CollectiveArea area = new CollectiveArea(region.address(), size, 2);
        SharedSlots healthy = newTeam(area).get(0);
        List<SharedSlots> broken = newTeam(area);
        int large = healthy.room() + 1;
        int buffers = takeAll(broken.get(0), large);
        assertThat(buffers).isPositive();

        broken.get(0).leave();
        assertThat(takeAll(healthy, large)).as("one member may still read them").isZero();
        broken.get(1).leave();
        if (slotsAreReused) {
            newTeam(area);
        }
        assertThat(takeAll(healthy, large)).isEqualTo(buffers);
        Reference.reachabilityFence(region);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailedMemberHoldsASlotUntilItHasLeftOrEndedAndCountsOnce(boolean hasLeft) {
        int size = InboxLayout.collectiveAreaSize(2);
        Region region = new JvmMemory().create(size, true);
        CollectiveArea area = new CollectiveArea(region.address(), size, 2);
        SharedSlots healthy = newTeam(area).get(0);
        List<SharedSlots> broken = newTeam(area);
        SharedSlots survivor = broken.get(0);
        int large = healthy.room() + 1;
        int buffers = takeAll(survivor, large);

        survivor.leaveOthers();
        assertThat(survivor.leaveOwn(member -> member == 1, member -> false)).isFalse();
        assertThat(takeAll(healthy, large)).isZero();
        if (hasLeft) {
            broken.get(1).leave();
        }
        assertThat(survivor.leaveOwn(member -> member == 1, member -> true)).isTrue();
        assertThat(takeAll(healthy, large)).isEqualTo(buffers);
        Reference.reachabilityFence(region);
    }

    private static List<SharedSlots> newTeam(CollectiveArea area) {
        long[] slots = {area.address() + area.takeSlot(2), area.address() + area.takeSlot(2)};
        return IntStream.range(0, 2)
                .mapToObj(me -> new SharedSlots(area, slots, area.bufferSize(), new Doorbell[2], me, false))
                .toList();
    }

    /** Returns how many large buffers a member has found. */
    private static int takeAll(SharedSlots member, int nbytes) {
        return (int) IntStream.range(0, 1000)
                .takeWhile(sequence -> member.placePayload(sequence, nbytes) != SharedSlots.NOWHERE)
                .count();
    }

    private static boolean isOver(SharedSlots member, long sequence) {
        return IntStream.range(0, member.parts())
                .allMatch(part -> SharedSlots.isPublished(member.partAddress(part, sequence), sequence));
    }
}
