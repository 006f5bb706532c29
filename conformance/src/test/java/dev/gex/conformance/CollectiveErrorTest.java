package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Collectives;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Reduction;
import dev.gex.Team;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Collectives that are called wrongly, or that cannot complete, say so and never hang. */
class CollectiveErrorTest {
    private static final Reduction SUM = Reduction.of(DataType.I64, ReduceOp.ADD);

    @OnEveryTransport
    void membersThatDisagreeAllGetAnErrorAndNoDataAndCanGoOn(Transport transport) {
        transport.run(5, client -> {
            Team world = client.world();
            Collectives all = world.collectives();
            for (int oddRank : new int[] {0, 3}) {
                boolean odd = world.rank() == oddRank;
                for (int count : new int[] {1, 20_000}) {
                    long[] values = new long[count + 1];
                    Arrays.fill(values, world.rank() + 1);
                    Memory data = Memory.of(values).slice(0, 8L * count);
                    // Nobody takes itself for the root, so all only wait.
                    assertDisagree(() -> all.broadcast(odd ? 1 : oddRank, data), "with root 1", "with root " + oddRank);
                    assertDisagree(
                            () -> all.broadcast(0, odd ? Memory.of(values) : data),
                            "broadcast of " + data.size() + " bytes",
                            "broadcast of " + (data.size() + 8) + " bytes");
                    assertDisagree(
                            odd ? world::barrier : () -> all.allReduce(data, data, SUM), "barrier", "allReduce of");
                    assertDisagree(
                            () -> all.scan(data, data, odd ? Reduction.of(DataType.U64, ReduceOp.MAX) : SUM),
                            "by MAX of U64",
                            "by ADD of I64");
                    assertThat(Arrays.stream(values).distinct()).containsExactly(world.rank() + 1L);
                }
                assertDisagree(() -> all.allReduce(1, odd ? ReduceOp.MIN : ReduceOp.ADD), "MIN", "ADD");
                assertDisagree(() -> all.broadcast(odd ? 1 : 2, 7), "root 1", "root 2");
                assertDisagree(odd ? () -> world.attach(8) : () -> world.split(0, 0), "called attach", "called split");
                assertThat(all.allReduce(world.rank(), ReduceOp.ADD)).isEqualTo(10);
            }
        });
    }

    @OnEveryTransport
    void anAllToAllWhoseSizesDoNotMatchFailsEverywhereAndTheReceiverNamesTheBlock(Transport transport) {
        transport.run(3, client -> {
            int me = client.world().rank();
            byte[] received = new byte[3000];
            byte[] sent = new byte[3000];
            Arrays.fill(sent, (byte) 1);
            // The totals match, and so does what rank 2 expects in all.
            long[] expected = me == 2 ? new long[] {999, 1001, 1000} : new long[] {1000, 1000, 1000};
            assertDisagree(
                    () -> client.world()
                            .collectives()
                            .allToAll(Memory.of(sent), new long[] {1000, 1000, 1000}, Memory.of(received), expected),
                    me == 2 ? "team rank 0 sends 1000 bytes to team rank 2, which expects 999" : "another expects");
            assertThat(received).isEqualTo(new byte[3000]);
            client.world().barrier();
        });
    }

    /** Rank 0 finds that the sizes differ, and sends its own, while rank 1 still has its receives posted. */
    @Test
    void sizesThatDoNotMatchAreNotTakenForAPieceOfALargeBlock() {
        CountDownLatch[] started = {new CountDownLatch(1), new CountDownLatch(1)};
        Gex.run(2, client -> {
            int me = client.world().rank();
            byte[] received = new byte[400_000];
            long[] sizes = {200_000, 200_000};
            long[] expected = {200_000 - me, 200_000};
            client.world().barrier();
            if (me == 0) {
                started[1].await();
            }
            Event call = client.world()
                    .collectives()
                    .allToAllNb(Memory.allocate(400_000), sizes, Memory.of(received), expected);
            started[me].countDown();
            started[0].await();
            assertDisagree(call::await, me == 1 ? "which expects 199999" : "another expects");
            assertThat(received).containsOnly(0);
            client.world().barrier();
        });
    }

    @OnEveryTransport
    void waitingForAMemberThatClosesThrowsAndNamesIt(Transport transport) {
        transport.run(5, client -> {
            Team world = client.world();
            Team others = world.split(world.rank() == 3 ? Team.NO_COLOUR : 0, 0).orElse(null);
            Team unused = world.split(0, 0).orElseThrow();
            Event started = world.barrierNb();
            if (others == null) {
                return;
            }
            started.await();
            Event pending = unused.collectives().broadcastNb(0, Memory.allocate(100_000));
            assertClosing(world::barrier);
            assertClosing(pending::await);
            assertClosing(() -> world.collectives().allGather(1));
            assertClosing(world::shrink);
            assertThat(others.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(4);
        });
    }

    @OnEveryTransport
    void anEventThatIsPendingAtCloseFails(Transport transport) {
        transport.run(2, client -> {
            if (client.world().rank() == 0) {
                Event never = client.world().barrierNb();
                AtomicReference<GexException> heard = new AtomicReference<>();
                never.onCompletion(heard::set);
                client.close();
                assertThatThrownBy(never::test).isInstanceOf(GexException.class).hasMessageContaining("close");
                assertThat(heard.get()).isNotNull();
                assertThatIllegalStateException().isThrownBy(client.world()::barrier);
            }
        });
    }

    @OnEveryTransport
    void anInterruptEndsTheWaitButNotTheCollective(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            AtomicBoolean go = new AtomicBoolean();
            int release = client.endpoint().register(message -> go.set(true));
            world.barrier();
            if (world.rank() == 0) {
                Thread.currentThread().interrupt();
                assertThatThrownBy(() -> world.collectives().allReduce(5, ReduceOp.ADD))
                        .isInstanceOf(GexException.class)
                        .hasMessageContaining("interrupted");
                assertThat(Thread.interrupted()).isTrue();
                world.am().requestShort(1, release);
            } else {
                client.pollUntil(go::get);
                assertThat(world.collectives().allReduce(6, ReduceOp.ADD)).isEqualTo(11);
            }
            assertThat(world.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(2);
        });
    }

    @Test
    void aReservationIsTheOnlyRouteToItsTeamUntilItCloses() {
        Transport.named("threads").run(2, client -> {
            Team world = client.world();
            Team other = world.split(0, 0).orElseThrow();
            Collectives.Reservation reservation = world.collectives().reserve("a split-phase barrier");
            for (ThrowingCallable call : new ThrowingCallable[] {
                world::barrier,
                world::barrierNb,
                () -> world.attach(8),
                () -> world.collectives().reserve("another"),
                () -> reservation.reserve("itself")
            }) {
                assertThatIllegalStateException().isThrownBy(call).withMessageContaining("a split-phase barrier");
            }
            other.barrier();
            assertThat(reservation.allReduce(1, ReduceOp.ADD)).isEqualTo(2);
            reservation.close();
            reservation.close();
            assertThatIllegalStateException().isThrownBy(reservation::barrier).withMessageContaining("closed");

            if (world.rank() == 0) {
                Event pending = world.barrierNb();
                assertThatIllegalStateException()
                        .isThrownBy(() -> world.collectives().reserve("notify"))
                        .withMessage("rank 0: notify: barrier is still pending on the team");
                other.barrier();
                pending.await();
            } else {
                other.barrier();
                world.barrier();
            }
        });
    }

    @Test
    void aTeamWithAPendingCollectiveIsNotDestroyed() {
        Transport.named("threads").run(2, client -> {
            Team world = client.world();
            Team team = world.split(0, 0).orElseThrow();
            AtomicBoolean closed = new AtomicBoolean();
            team.attachment(AutoCloseable.class, owner -> () -> closed.set(true));
            AtomicBoolean go = new AtomicBoolean();
            int release = client.endpoint().register(message -> go.set(true));
            int ask = client.endpoint().register(message -> message.replyShort(release));
            world.barrier();
            if (world.rank() == 0) {
                team.barrierNb();
                // From here rank 0 next polls inside destroy, so only then can it answer.
                world.am().requestShort(1, release);
            } else {
                client.pollUntil(() -> go.getAndSet(false));
                world.am().requestShort(0, ask);
                client.pollUntil(go::get);
                team.barrier();
            }
            assertThatIllegalStateException()
                    .isThrownBy(team::destroy)
                    .withMessage("destroy failed on rank 0: barrier is still pending on the team");
            assertThat(closed).isFalse();
            team.destroy();
            assertThat(closed).isTrue();
        });
    }

    @Test
    void aBadArgumentIsNamedAndStartsNothing() {
        Transport.named("threads").run(2, client -> {
            Team team = client.world().split(0, 0).orElseThrow();
            Collectives all = team.collectives();
            Memory eight = Memory.allocate(8);
            Memory odd = Memory.allocate(13);
            Memory readOnly = Memory.of(ByteBuffer.allocate(8).asReadOnlyBuffer());
            if (team.rank() == 0) {
                assertRefused(() -> all.broadcast(2, eight), "rank 0: broadcast: there is no rank 2 in a team of 2");
                assertRefused(() -> all.broadcast(-1, 7), "there is no rank -1");
                assertRefused(() -> all.reduce(-1, eight, eight, SUM), "there is no rank -1");
                assertRefused(() -> all.broadcast(1, readOnly), "the destination is read-only");
                assertRefused(() -> all.allReduce(eight, readOnly, SUM), "the destination is read-only");
                assertRefused(
                        () -> all.allReduce(odd, odd, SUM), "13 bytes, which is not a whole number of elements of 8");
                assertRefused(() -> all.scan(eight, odd, SUM), "the destination has 13 bytes, but the source has 8");
                assertRefused(() -> all.gather(0, eight, odd), "has 13 bytes, but must have 8 for each of 2 ranks");
                assertRefused(() -> all.scatter(0, odd, eight), "the source has 13 bytes");
                assertRefused(() -> all.allGather(eight, eight), "the destination has 8 bytes");
                assertRefused(() -> all.allToAll(odd, odd), "cannot be shared equally among 2 ranks");
                assertRefused(() -> all.allToAll(odd, new long[3], odd, new long[2]), "3 source sizes for 2 ranks");
                assertRefused(() -> all.allToAll(odd, new long[2], odd, new long[] {0, -1}), "rank 1 is -1");
                assertRefused(() -> all.allReduce(1.0, ReduceOp.XOR), "XOR needs an integer type, not DOUBLE");
                assertRefused(() -> Reduction.of(0, true, (left, right) -> {}), "the element size is 0");
                assertThatThrownBy(() -> all.allToAll(odd, new long[] {8, Long.MAX_VALUE}, odd, new long[2]))
                        .isInstanceOf(IndexOutOfBoundsException.class)
                        .hasMessageContaining("the source block for rank 1");
                assertThatThrownBy(() -> all.gather(0, eight, null))
                        .hasMessage("rank 0: gather: the destination is null");

                AtomicReference<Throwable> inHandler = new AtomicReference<>();
                int handler = client.endpoint().register(message -> inHandler.set(catchThrowable(team::barrier)));
                team.am().requestShort(0, handler);
                client.pollUntil(() -> inHandler.get() != null);
                assertThat(inHandler.get())
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("handler");
            }
            all.broadcast(0, team.rank() == 0 ? readOnly : eight);
            team.destroy();
            assertThatIllegalStateException().isThrownBy(team::barrier).withMessageContaining("destroyed");
            assertThatIllegalStateException().isThrownBy(() -> all.allGather(1)).withMessageContaining("destroyed");
        });
    }

    @Test
    void anOperatorThatThrowsFailsTheJobAndNoRankGetsAResult() {
        assertThatThrownBy(() -> Transport.named("threads-unmapped").run(3, client -> {
                    Memory data = Memory.allocate(8);
                    client.world().collectives().allReduce(data, data, Reduction.of(8, true, (left, right) -> {
                        client.poll();
                    }));
                    throw new AssertionError("the reduction returned");
                }))
                .hasStackTraceContaining("the operator of allReduce threw")
                .hasStackTraceContaining("not allowed in a handler");
    }

    private static void assertDisagree(ThrowingCallable call, String... words) {
        assertThatThrownBy(call)
                .isExactlyInstanceOf(GexException.class)
                .hasMessageContaining("the members disagree")
                .hasMessageContainingAll(words);
    }

    private static void assertClosing(ThrowingCallable call) {
        assertThatThrownBy(call)
                .isExactlyInstanceOf(GexException.class)
                .hasMessageContaining("rank 3 has begun to close");
    }

    private static void assertRefused(ThrowingCallable call, String words) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words);
    }
}
