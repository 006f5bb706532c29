package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.EndpointLocation;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.window.Mutexes;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import dev.gex.window.Windows.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Allocating, finding and freeing windows, and what bad input does. */
class WindowLifeTest {
    @OnEveryTransport
    void windowsOfUnequalSizesLiveOnSeveralTeamsAndEndWithThem(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            // From here on the ranks' endpoint indices differ.
            for (int i = 0; i < world.rank(); i++) {
                client.createEndpoint();
            }
            Team team = world.split(world.rank() % 2, -world.rank()).orElseThrow();
            Window wide = Window.allocate(world, 8L * world.rank());
            Window narrow = Window.allocate(team, 8, Protocol.FLUSH_LOCAL);
            Mutexes mutexes = Mutexes.create(team, 1);
            assertThat(List.of(wide.size(0), wide.size(1), wide.size(2))).containsExactly(0L, 8L, 16L);
            assertThat(wide.local().size()).isEqualTo(8L * world.rank());
            assertThat(Windows.of(world).live()).containsExactly(wide);
            assertThat(Windows.of(team).live()).containsExactly(narrow);

            narrow.accumulate(0, 0, new long[] {world.rank() + 1}, 1);
            Windows.of(team).sync();
            long expected = world.rank() == 2 ? 4 : world.rank() == 1 ? 2 : 0;
            assertThat(narrow.local().getLong(0)).isEqualTo(expected);
            Windows ofTeam = Windows.of(team);
            team.destroy();

            assertThat(ofTeam.live()).isEmpty();
            refuses(IllegalStateException.class, "has been freed", narrow::local);
            refuses(IllegalStateException.class, "has been freed", () -> mutexes.lock(0, 0));
            wide.fetchAddLong(2, 8, 1);
            world.barrier();
            assertThat(wide.fetchAddLong(2, 8, 0)).isEqualTo(3);
        });
    }

    @OnEveryTransport
    void aTeamMayHaveTwoMembersInOneProcess(Transport transport) {
        transport.run(2, client -> {
            client.createEndpoint();
            List<Team> mine = client.world()
                    .create(List.of(
                            new EndpointLocation(0, 0), new EndpointLocation(1, 1), new EndpointLocation(0, 1)));
            List<FutureTask<Long>> members = new ArrayList<>();
            for (Team team : mine) {
                members.add(new FutureTask<>(() -> {
                    Window window = Window.allocate(team, 8);
                    window.accumulate((team.rank() + 1) % 3, 0, new long[] {team.rank() + 1}, 1);
                    Windows.of(team).sync();
                    long heard = window.local().getLong(0);
                    window.free();
                    return heard;
                }));
                new Thread(members.get(members.size() - 1)).start();
            }
            for (int i = 0; i < mine.size(); i++) {
                assertThat(members.get(i).get()).isEqualTo((mine.get(i).rank() + 2) % 3 + 1L);
            }
        });
    }

    @OnEveryTransport
    void theRegistryFindsEachLiveRangeAndNoOther(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Windows registry = Windows.of(world);
            int other = 1 - world.rank();
            refuses(IndexOutOfBoundsException.class, "in no live window", () -> registry.locate(other, 4096, 1));
            List<Window> windows = new ArrayList<>();
            for (int i = 0; i < 12; i++) {
                windows.add(Window.allocate(world, 100 + i * 1000L + world.rank()));
            }
            for (int rank = 0; rank < 2; rank++) {
                for (Window window : windows) {
                    long size = window.size(rank);
                    assertThat(registry.locate(rank, window.addressOf(rank, 0), size))
                            .isEqualTo(new Location(window, 0));
                    assertThat(registry.locate(rank, window.addressOf(rank, size - 1), 1))
                            .isEqualTo(new Location(window, size - 1));
                }
            }
            Window victim = windows.get(5);
            assertThat(victim.addressOf(world.rank(), 0))
                    .isEqualTo(victim.local().address());
            long end = victim.addressOf(other, victim.size(other));
            refuses(IndexOutOfBoundsException.class, "does not end within", () -> registry.locate(other, end - 8, 9));
            refuses(
                    IndexOutOfBoundsException.class,
                    "does not end",
                    () -> registry.locate(other, end - 8, Long.MAX_VALUE));
            refuses(IndexOutOfBoundsException.class, "in no live window", () -> registry.locate(other, end, 1));
            refuses(IllegalArgumentException.class, "no rank 2", () -> registry.locate(2, end, 1));
            victim.free();
            refuses(IndexOutOfBoundsException.class, "in no live window", () -> registry.locate(other, end - 8, 8));
            assertThat(registry.live()).hasSize(11).doesNotContain(victim);
        });
    }

    @OnEveryTransport
    void anAllocationThatIsWrongOnOneRankFailsOnAllAndLeavesNothing(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            boolean odd = world.rank() == 1;
            int freeIndex = nextEndpointIndex(client);
            refuses(IllegalArgumentException.class, "rank 1: the size -1", () -> Window.allocate(world, odd ? -1 : 8));
            refuses(GexException.class, "bytes", () -> Window.allocate(world, odd ? 1L << 50 : 8));
            refuses(
                    IllegalArgumentException.class,
                    "REQUEST on rank 0 but LOCK_UNLOCK on rank 1",
                    () -> Window.allocate(world, 8, odd ? Protocol.LOCK_UNLOCK : Protocol.REQUEST));
            assertThat(Windows.of(world).live()).isEmpty();
            assertThat(nextEndpointIndex(client)).isEqualTo(freeIndex);

            Window first = Window.allocate(world, 8);
            Window second = Window.allocate(world, 8);
            refuses(IllegalArgumentException.class, "number of the window", (odd ? first : second)::free);
            assertThat(Windows.of(world).live()).containsExactly(first, second);
            first.free();
            refuses(IllegalStateException.class, "Window.free: the window has been freed", first::free);
            refuses(IllegalStateException.class, "has been freed", () -> first.put(0, 0, new long[1]));
            refuses(IllegalStateException.class, "has been freed", () -> first.fetchAddLong(0, 0, 1));
            refuses(IllegalStateException.class, "has been freed", first::fence);
            assertThat(second.swapLong(1 - world.rank(), 0, 5)).isZero();
        });
    }

    @OnEveryTransport
    void aBadOperationThrowsAndWritesNothing(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            AtomicReference<Runnable> inHandler = new AtomicReference<>();
            int handler =
                    client.endpoint().register(m -> inHandler.getAndSet(null).run());
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(world, 64, protocol);
                int other = 1 - world.rank();
                Memory ones = Memory.of(new long[] {1, 1, 1, 1, 1, 1, 1, 1});
                Scale one = Scale.ofLong(1);
                List<ThrowingCallable> outside = List.of(
                        () -> window.put(other, 57, ones, 0, 8),
                        () -> window.put(other, -1, ones, 0, 8),
                        () -> window.put(other, 0, ones, 0, -8),
                        () -> window.putNb(other, Long.MAX_VALUE, ones, 0, 8),
                        () -> window.get(other, 0, ones, 57, 8),
                        () -> window.accumulate(other, 8, ones, 0, 64, one),
                        () -> window.accumulate(other, 0, ones, 8, 64, one),
                        () -> window.put(other, 0, ones, 0, Shape.strided(8, 5, 16, 8)),
                        () -> window.put(
                                other, 0, ones, 0, Shape.strided(8, 5, 8, 16).perPiece()),
                        () -> window.accumulate(other, 8, ones, 0, Shape.strided(8, 3, -8, 8), one),
                        () -> window.putNb(other, 0, ones, 0, Shape.vector(new long[] {0, 60}, new long[] {0, 8}, 8)),
                        () -> window.fetchAddLong(other, 64, 1),
                        () -> window.addressOf(other, 65));
                outside.forEach(call -> refuses(IndexOutOfBoundsException.class, "outside", call));
                Class<IllegalArgumentException> bad = IllegalArgumentException.class;
                refuses(bad, "no rank 2 in a team of 2", () -> window.put(2, 0, ones, 0, 8));
                refuses(bad, "no rank -1", () -> window.fence(-1));
                refuses(bad, "not aligned to 4", () -> window.swapInt(other, 2, 1));
                refuses(bad, "LONG elements need 8", () -> window.accumulate(other, 4, ones, 0, 8, one));
                refuses(bad, "need 8", () -> window.accumulate(other, 0, ones, 0, Shape.strided(8, 2, 12, 8), one));
                refuses(bad, "have 16", () -> window.accumulate(other, 0, ones, 0, 24, Scale.ofComplexDouble(1, 0)));
                Memory doubles = Memory.of(new double[] {1, 1});
                Shape pair = Shape.strided(8, 2, 8, 8);
                refuses(
                        bad,
                        "a double[], but the scale is of LONG",
                        () -> window.accumulate(other, 0, doubles, 0, 8, one));
                refuses(bad, "a long[]", () -> window.accumulateNb(other, 0, ones, 0, pair, Scale.ofDouble(1)));
                refuses(bad, "overlap", () -> window.accumulate(world.rank(), 0, window.local(), 8, 16, one));
                refuses(bad, "too large", () -> Shape.strided(8, 1L << 40, 1L << 40, 8));
                refuses(bad, "negative", () -> Shape.strided(8, -1, 8, 8));
                refuses(bad, "1 window offsets, 2 memory", () -> Shape.vector(new long[1], new long[2], 8));
                inHandler.set(() -> {
                    refuses(IllegalStateException.class, "handler", () -> window.fetchAddLong(other, 0, 1));
                    refuses(
                            IllegalStateException.class,
                            "handler",
                            () -> window.accumulateNb(other, 0, ones, 0, 8, one));
                });
                world.am().requestShort(world.rank(), handler);
                world.quiesce();
                long[] contents = new long[8];
                window.get(other, 0, contents);
                assertThat(inHandler).hasValue(null);
                assertThat(contents).containsOnly(0);
                window.free();
            }
        });
    }

    static void refuses(Class<? extends Throwable> type, String words, ThrowingCallable call) {
        assertThatThrownBy(call).isInstanceOf(type).hasMessageContaining(words);
    }

    static int nextEndpointIndex(Client client) {
        Endpoint probe = client.createEndpoint();
        int index = probe.index();
        probe.destroy();
        return index;
    }
}
