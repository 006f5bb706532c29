package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ActiveMessages;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.conformance.Transport;
import java.lang.management.ManagementFactory;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** On shared memory the fast paths allocate nothing, even without the optimizing compiler's help. */
class AllocationTest {
    private static final int BATCH = 2_000;

    @ParameterizedTest
    @ValueSource(strings = {"threads", "smp"})
    void messagesTransfersAndBarriersAllocateNothing(String name) {
        // A wait that falls asleep allocates, and on a busy host many would.
        Transport.named(name).with("wait.mode", "spin").run(2, client -> {
            Team world = client.world();
            ActiveMessages am = world.am();
            Rma rma = world.rma();
            int other = 1 - world.rank();
            int[] args = {1, 2};
            Memory local = Memory.of(new long[512]);
            int[] unanswered = new int[1];
            BooleanSupplier answered = () -> unanswered[0] == 0;
            int answer = client.endpoint().register(m -> unanswered[0]--);
            int ask = client.endpoint()
                    .register(m ->
                            m.replyMedium(answer, m.payload(), 0, m.payload().size(), args));
            world.attach(4096);
            long there = world.segmentOf(other).address();

            assertAllocatesNothing(world, "messages", () -> {
                unanswered[0] = 4;
                am.requestShort(other, ask, args);
                am.requestMedium(other, ask, local, 0, 4096, args);
                am.requestLong(other, ask, local, 0, 4096, there, args);
                am.prepare(MessageKind.MEDIUM, other, null, 8, 64, 2).commitMedium(ask, 8, args);
                client.pollUntil(answered);
            });
            assertAllocatesNothing(world, "transfers", () -> {
                rma.put(other, there, local, 0, 4096);
                rma.get(other, there, local, 0, 8);
                rma.putNb(other, there, local, 0, 8).await();
                rma.putNbi(other, there, local, 0, 8);
                rma.getNbi(other, there, local, 0, 8);
                rma.putValue(other, there, rma.getValue(other, there, 4), 4);
                client.awaitNbi();
            });
            assertAllocatesNothing(world, "barriers", world::barrier);
        });
    }

    /** Any allocation for each call is at least 16 bytes. Less than one is class loading or a rare slow path. */
    private static void assertAllocatesNothing(Team world, String what, Runnable calls) {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int batch = 0; batch < 3; batch++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < BATCH; i++) {
                calls.run();
            }
            least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
        }
        world.quiesce();
        assertThat(least).as("bytes allocated by %d rounds of %s", BATCH, what).isLessThan(BATCH);
    }
}
