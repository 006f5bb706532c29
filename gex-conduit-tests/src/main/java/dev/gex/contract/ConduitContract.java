package dev.gex.contract;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/**
 * Extend this in a plug-in's tests. Each failure states the rule that was broken. All traffic is on loopback, within
 * the tests' JVM.
 */
@Timeout(60)
public abstract class ConduitContract {
    private static final String ARRIVAL_RULE = "every frame must arrive, and its sender must then be flushed";
    private static final String FLUSHED_RULE = "isFlushed must be false until every frame has been accepted";

    /** How long a transport gets for anything that it must do. */
    Duration patience = Duration.ofSeconds(15);

    /** For the subclass. */
    protected ConduitContract() {}

    /** Returns the plug-in, which must also be installed as a service. */
    protected abstract ConduitPlugin plugin();

    /** Frames of every length and lane, among all ranks, some of which are refused at first. */
    @Test
    public void everyFrameArrivesOnceAndWhole() throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        try (Ends ends = new Ends(plugin(), 3, patience)) {
            ends.refused = frame -> random.nextInt(8) == 0;
            for (int i = 0; i < 3000; i++) {
                int source = random.nextInt(3);
                int length = i % 100 == 0 ? FrameTransport.MAX_FRAME : 8 + random.nextInt(i % 10 == 0 ? 60_000 : 100);
                ends.send(source, (source + 1 + random.nextInt(2)) % 3, random.nextInt(FrameTransport.LANES), length);
            }
            ends.pollUntil(ARRIVAL_RULE, () -> ends.transports.stream().allMatch(FrameTransport::isFlushed));
            assertTrue(ends.hasArrived(frame -> true), FLUSHED_RULE);
            assertEquals(Set.of(), ends.unreachable, "a healthy rank must not be reported");
        }
    }

    /** Each lane is filled alone, and then each two together. Gex's freedom from deadlock rests on this. */
    @Test
    public void aLaneThatIsRefusedFillsUpAndHoldsUpNoOther() throws IOException {
        for (List<Integer> full :
                List.of(List.of(0), List.of(1), List.of(2), List.of(0, 1), List.of(0, 2), List.of(1, 2))) {
            try (Ends ends = new Ends(plugin(), 3, patience)) {
                ends.refused = frame -> frame.source() == 0 && frame.target() == 1 && full.contains(frame.lane());
                full.forEach(lane -> ends.fill(0, 1, lane));
                for (int lane = 0; lane < FrameTransport.LANES; lane++) {
                    if (!full.contains(lane)) {
                        requireFlows(ends, full, 0, 1, lane);
                    }
                    requireFlows(ends, full, 0, 2, lane);
                    requireFlows(ends, full, 2, 1, lane);
                    requireFlows(ends, full, 1, 0, lane);
                }
                assertFalse(ends.transports.get(0).isFlushed(), FLUSHED_RULE);

                ends.refused = frame -> false;
                ends.pollUntil("a frame that was refused must be offered again", () -> ends.hasArrived(frame -> true));
            }
        }
    }

    /**
     * Gex's background thread sleeps in {@code await}, and would otherwise take a core from the program.
     *
     * @since 0.2.0
     */
    @Test
    public void aWaitWithNothingToDoSleeps() throws IOException {
        try (Ends ends = new Ends(plugin(), 2, patience);
                Sleeper sender = new Sleeper(ends, 0);
                Sleeper receiver = new Sleeper(ends, 1)) {
            receiver.requireSleeps("before any traffic");
            ends.send(0, 1, 0, 8);
            ends.pollUntil(ARRIVAL_RULE, ends.transports.get(0)::isFlushed);
            ends.transports.get(1).wake();
            receiver.requireSleeps("once a frame and a wake-up have been dealt with");
            ends.refused = frame -> true;
            ends.fill(0, 1, 1);
            receiver.requireSleeps("while it refuses a frame");
            sender.requireSleeps("while its frames are refused");
        }
    }

    /** Nothing else would wake Gex's background thread. */
    @Test
    public void aWaitEndsForAnArrivalForAWakeUpAndAtItsTime() throws IOException {
        try (Ends ends = new Ends(plugin(), 2, patience);
                Sleeper sleeper = new Sleeper(ends, 1)) {
            sleeper.useUpWakeUp();
            sleeper.timeIdleWait();
            requireWakeUps(ends, sleeper);
            for (int lane = 0; lane < FrameTransport.LANES; lane++) {
                requireArrivals(ends, sleeper, lane);
            }
            requireRoom(ends, sleeper);
        }
    }

    /** A rank that closes must not wait for a dead one. */
    @Test
    public void aRankThatHasGoneIsReportedAndCanBeForgotten() throws IOException {
        try (Ends ends = new Ends(plugin(), 2, patience)) {
            ends.send(0, 1, 0, 8);
            ends.pollUntil(ARRIVAL_RULE, ends.transports.get(0)::isFlushed);
            ends.transports.remove(1).close();
            String rule = "a rank that has gone, and is sent to, must be reported as unreachable";
            ends.pollUntil(rule, () -> ends.trySend(0, 1, 0, 8) || !ends.unreachable.isEmpty());
            ends.pollUntil(rule, () -> ends.unreachable.contains("0:1"));
            ends.transports.get(0).forget(1);
            assertTrue(ends.transports.get(0).isFlushed(), "frames for a forgotten rank must count as flushed");
        }
    }

    /** A flood of requests with replies, large transfers and collectives, through Gex itself. */
    @Test
    public void aJobRunsOnIt() {
        Gex.builder().conduit(plugin().name()).set("use.shm", "no").run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            byte[] sent = new byte[3 << 20];
            byte[] back = new byte[sent.length];
            new SplittableRandom(next).nextBytes(sent);
            AtomicInteger replies = new AtomicInteger();
            int reply = client.endpoint().register(message -> replies.incrementAndGet());
            int echo = client.endpoint()
                    .register(message -> message.replyMedium(
                            reply, message.payload(), 0, message.payload().size()));
            world.attach(sent.length);
            for (int i = 0; i < 2000; i++) {
                world.am().requestMedium(next, echo, Memory.of(sent), 0, i * 16L);
            }
            world.rma().put(next, world.segmentOf(next).address(), Memory.of(sent), 0, sent.length);
            world.rma().get(next, world.segmentOf(next).address(), Memory.of(back), 0, back.length);
            world.quiesce();

            assertArrayEquals(sent, back, "frames must keep their bytes");
            assertEquals(
                    6000, world.collectives().allReduce(replies.get(), ReduceOp.ADD), "each frame must arrive once");
        });
    }

    private static void requireWakeUps(Ends ends, Sleeper sleeper) {
        FrameTransport transport = ends.transports.get(1);
        String next = "wake must end the next await, if none is on";
        sleeper.requireEnded(next, transport::wake, () -> sleeper.await(next, Sleeper.FOREVER, () -> {}));

        String polled = "wake must end the next await, even if a poll comes between";
        sleeper.requireEnded(polled, transport::wake, () -> {
            ends.poll(1);
            sleeper.await(polled, Sleeper.FOREVER, () -> {});
        });

        String present = "wake must end the present await";
        sleeper.requireEnded(
                present,
                sleeper::useUpWakeUp,
                () -> sleeper.await(present, Sleeper.FOREVER, sleeper.onceAsleep(transport::wake)));

        for (int i = 0; i < 200; i++) {
            sleeper.await("wake must end an await that begins at the same time", Sleeper.FOREVER, transport::wake);
        }
    }

    private static void requireArrivals(Ends ends, Sleeper sleeper, int lane) {
        String rule = "a frame that arrives on lane %d must end the present await, or else the next".formatted(lane);
        Runnable send = () -> ends.pollOthersUntil(1, rule, () -> ends.trySend(0, 1, lane, 8));
        BooleanSupplier arrived = () -> ends.hasArrived(frame -> true);
        // The first frame also makes the connection.
        sleeper.requireEnded(
                rule, sleeper::useUpWakeUp, () -> sleeper.awaitUntil(rule, sleeper.onceAsleep(send), arrived));
        sleeper.requireEnded(rule, sleeper::useUpWakeUp, () -> {
            send.run();
            sleeper.awaitUntil(rule, () -> {}, arrived);
        });
    }

    private static void requireRoom(Ends ends, Sleeper sleeper) {
        String rule = "await must end when a full lane gets room again";
        Runnable fill = () -> {
            ends.refused = frame -> true;
            ends.fill(1, 0, 0);
            sleeper.useUpWakeUp();
        };
        Runnable accept = sleeper.onceAsleep(() -> ends.refused = frame -> false);
        BooleanSupplier hasRoom = () -> ends.transports.get(1).hasRoom(0, 0, FrameTransport.MAX_FRAME);
        sleeper.requireEnded(rule, fill, () -> sleeper.awaitUntil(rule, accept, hasRoom));
    }

    private static void requireFlows(Ends ends, List<Integer> full, int source, int target, int lane) {
        String rule =
                "frames from rank 0 that wait on the lanes %s of rank 1 must not hold up lane %d from rank %d to rank %d"
                        .formatted(full, lane, source, target);
        for (int i = 0; i < 80; i++) {
            int length = i % 2 == 0 ? 30_000 : 8;
            ends.pollUntil(rule, () -> ends.trySend(source, target, lane, length));
        }
        ends.pollUntil(rule, () -> ends.hasArrived(ends.refused.negate()));
    }
}
