package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.CollectiveTimeoutException;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.window.Window;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("ci")
class DeadlineTest {
    /** Rank 3 is a leaf, so in a tree some ranks wait for others that have come. */
    @ParameterizedTest
    @ValueSource(strings = {"threads", "udp"})
    @Execution(CONCURRENT)
    void aCollectiveThatTimesOutNamesOnlyTheRankThatNeverCame(String transport) {
        Transport.named(transport).with("collective.timeout", "3s").run(4, client -> {
            Team world = client.world();
            AtomicInteger gaveUp = new AtomicInteger();
            int giveUp = client.endpoint().register(message -> gaveUp.incrementAndGet());
            Window window = Window.allocate(world, 64);
            boolean late = world.rank() == 3;
            client.pollUntil(() -> !late || (gaveUp.get() == 3 && world.isBroken()));

            // The assertions come last, because loading their classes could make a rank late.
            long start = System.nanoTime();
            GexException barrier = failureOf(world::barrier);
            long waited = System.nanoTime() - start;
            window.free();
            GexException shrink = failureOf(world::shrink);
            world.am().requestShort(3, giveUp);
            long members = world.shrink().collectives().allReduce(1L, ReduceOp.ADD);

            assertThat(barrier).hasMessageContaining("barrier").hasMessageContaining("rank 3 never came");
            assertThat(((CollectiveTimeoutException) barrier).absentRanks()).containsExactly(3);
            if (late) {
                assertThat(shrink).hasMessageContaining("timed out");
            } else {
                assertThat(waited).isGreaterThan(1_000_000_000L);
                assertThat(((CollectiveTimeoutException) shrink).absentRanks()).containsExactly(3);
            }
            assertThat(members).isEqualTo(4);
        });
    }

    /**
     * Rank 2 comes to the call, and then a task keeps it from the second round. The others' flags change when they
     * repeat it.
     */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Execution(CONCURRENT)
    void aMemberThatStallsInsideAnAgreementIsNamedAndAllGetOneResultLater(boolean shrinks) {
        CountDownLatch stalled = new CountDownLatch(1);
        CountDownLatch gaveUp = new CountDownLatch(2);
        Gex.builder().set("collective.timeout", "2s").run(3, client -> {
            Team world = client.world();
            LongUnaryOperator call = flags ->
                    shrinks ? world.shrink().size() : world.agree(flags).flags();
            if (world.rank() == 2) {
                client.defer(() -> {
                    stalled.countDown();
                    while (gaveUp.getCount() > 0) {
                        LockSupport.parkNanos(1_000_000);
                    }
                });
                assertThat(call.applyAsLong(0b111)).isEqualTo(3);
            } else {
                stalled.await();
                GexException late = failureOf(() -> call.applyAsLong(0b1011));
                gaveUp.countDown();
                assertThat(call.applyAsLong(0)).isEqualTo(3);
                assertThat(((CollectiveTimeoutException) late).absentRanks()).containsExactly(2);
            }
            assertThat(world.agree(5).flags()).isEqualTo(5);
        });
    }

    private static GexException failureOf(Runnable call) {
        try {
            call.run();
        } catch (GexException e) {
            return e;
        }
        throw new AssertionError("the call has returned");
    }
}
