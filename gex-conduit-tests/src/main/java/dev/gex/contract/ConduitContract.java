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
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Extend this in a plug-in's tests. All traffic is on loopback, within the tests' JVM. */
@Timeout(60)
public abstract class ConduitContract {
    private static final long FOREVER = Long.MAX_VALUE;

    /** For the subclass. */
    protected ConduitContract() {}

    /** Returns the plug-in, which must also be installed as a service. */
    protected abstract ConduitPlugin plugin();

    /** Frames of every length and lane, among all ranks, some of which are refused at first. */
    @Test
    public void everyFrameArrivesOnceAndWhole() throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        try (Ends ends = new Ends(plugin(), 3)) {
            ends.refused = frame -> random.nextInt(8) == 0;
            for (int i = 0; i < 3000; i++) {
                int source = random.nextInt(3);
                int length = i % 100 == 0 ? FrameTransport.MAX_FRAME : 8 + random.nextInt(i % 10 == 0 ? 60_000 : 100);
                ends.send(source, (source + 1 + random.nextInt(2)) % 3, random.nextInt(FrameTransport.LANES), length);
            }
            ends.pollUntil(() -> ends.transports.stream().allMatch(FrameTransport::isFlushed));
            assertTrue(ends.hasArrived(frame -> true), "a conduit is flushed only when its frames have been accepted");
            assertEquals(Set.of(), ends.unreachable);
        }
    }

    /** Gex's freedom from deadlock rests on this. */
    @Test
    public void aLaneThatIsRefusedFillsUpAndHoldsUpNoOther() throws IOException {
        try (Ends ends = new Ends(plugin(), 3)) {
            ends.refused = frame -> frame.source() == 0 && frame.target() == 1 && frame.lane() == 0;
            int sent = 0;
            for (int full = 0; full < 1000; ends.poll(0), ends.poll(1)) {
                full = ends.trySend(0, 1, 0, FrameTransport.MAX_FRAME) ? 0 : full + 1;
                assertTrue(full > 0 || ++sent < 4096, "a lane's queue is bounded");
            }
            for (int i = 0; i < 100; i++) {
                ends.send(0, 1, 1 + i % 2, 30_000);
                ends.send(2, 1, 0, 30_000);
                ends.send(0, 2, 0, 30_000);
            }
            ends.pollUntil(() -> ends.hasArrived(ends.refused.negate()));
            assertFalse(ends.transports.get(0).isFlushed());

            ends.refused = frame -> false;
            ends.pollUntil(() -> ends.hasArrived(frame -> true));
        }
    }

    /** Gex's background thread sleeps in {@code await}. */
    @Test
    public void aWaitEndsForAnArrivalForAWakeUpAndAtItsTime() throws IOException {
        try (Ends ends = new Ends(plugin(), 2)) {
            FrameTransport sleeper = ends.transports.get(1);
            sleeper.await(1);
            sleeper.wake();
            sleeper.await(FOREVER);
            ends.send(0, 1, 2, 8);
            while (!ends.hasArrived(frame -> true)) {
                CompletableFuture<Void> wait = CompletableFuture.runAsync(() -> sleeper.await(FOREVER));
                while (!wait.isDone()) {
                    assertFalse(Thread.currentThread().isInterrupted(), "an arrival ends a wait");
                    ends.poll(0);
                }
                wait.join();
                ends.poll(1);
            }
        }
    }

    /** A rank that closes must not wait for a dead one. */
    @Test
    public void aRankThatHasGoneIsReportedAndCanBeForgotten() throws IOException {
        try (Ends ends = new Ends(plugin(), 2)) {
            ends.send(0, 1, 0, 8);
            ends.pollUntil(ends.transports.get(0)::isFlushed);
            ends.transports.remove(1).close();
            ends.pollUntil(() -> ends.trySend(0, 1, 0, 8) || !ends.unreachable.isEmpty());
            ends.pollUntil(() -> ends.unreachable.contains("0:1"));
            ends.transports.get(0).forget(1);
            assertTrue(ends.transports.get(0).isFlushed());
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

            assertArrayEquals(sent, back);
            assertEquals(6000, world.collectives().allReduce(replies.get(), ReduceOp.ADD));
        });
    }
}
