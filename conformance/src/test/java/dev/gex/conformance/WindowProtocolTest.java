package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a wait and a fence mean under each protocol. */
class WindowProtocolTest {
    private static final int WORDS = 250_000;
    private static final long NBYTES = WORDS * 8L;

    @OnEveryTransport
    void nonBlockingCallsReturnWhileTheTargetDoesNotPoll(Transport transport, @TempDir Path folder) {
        String flags = folder.toString();
        transport.run(2, client -> {
            Team world = client.world();
            for (Protocol protocol : List.of(Protocol.REQUEST, Protocol.FLUSH_LOCAL)) {
                Window window = Window.allocate(world, 4 * NBYTES, protocol);
                Path deaf = Path.of(flags, protocol + "-deaf");
                Path started = Path.of(flags, protocol + "-started");
                if (world.rank() == 1) {
                    world.barrier();
                    Files.createFile(deaf);
                    while (!Files.exists(started)) {
                        Thread.sleep(2);
                    }
                } else {
                    world.barrier();
                    client.pollUntil(() -> Files.exists(deaf));
                    Memory ones = filled(1);
                    Shape halves = Shape.strided(8, WORDS / 2, 16, 8);
                    window.putNb(1, 0, ones, 0, NBYTES);
                    window.putNb(1, NBYTES, ones, 0, halves);
                    window.accumulateNb(1, 2 * NBYTES, ones, 0, NBYTES, Scale.ofLong(2));
                    window.accumulateNb(1, 2 * NBYTES, ones, 0, halves, Scale.ofLong(3));
                    window.getNb(1, 3 * NBYTES, filled(9), 0, NBYTES);
                    Files.createFile(started);
                }
                Windows.of(world).sync();
                if (world.rank() == 1) {
                    assertThat(lastTwo(window, NBYTES)).containsExactly(1, 1);
                    assertThat(lastTwo(window, 2 * NBYTES)).containsExactly(1, 0);
                    assertThat(lastTwo(window, 3 * NBYTES)).containsExactly(5, 2);
                }
                window.free();
            }
        });
    }

    @OnEveryTransport
    void afterAWaitTheSourceIsFreeAndABlockingGetSeesTheWrite(Transport transport) {
        transport.run(2, client -> {
            int other = 1 - client.world().rank();
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(client.world(), NBYTES, protocol);
                Memory source = filled(4);
                window.putNb(other, 0, source, 0, NBYTES).await();
                source.fill(0, NBYTES, (byte) -1);
                assertThat(window.fetchAddLong(other, NBYTES - 8, 0)).isEqualTo(4);
                source = filled(1);
                window.accumulateNb(other, 0, source, 0, NBYTES, Scale.ofLong(3))
                        .await();
                source.fill(0, NBYTES, (byte) -1);
                long[] all = new long[WORDS];
                window.get(other, 0, all);
                assertThat(Arrays.stream(all).distinct()).containsExactly(7L);
                window.free();
            }
        });
    }

    @OnEveryTransport
    void underFlushLocalOneWaitCompletesEverythingToItsTarget(Transport transport) {
        transport.run(2, client -> {
            Window window = Window.allocate(client.world(), NBYTES, Protocol.FLUSH_LOCAL);
            filled(6).copyTo(0, window.local(), 0, NBYTES);
            client.world().barrier();
            int other = 1 - client.world().rank();
            long[] large = new long[WORDS];
            Event first = window.getNb(other, 0, Memory.of(new long[1]), 0, 8);
            Event second = window.getNb(other, 0, Memory.of(large), 0, NBYTES);
            first.await();
            assertThat(second.test()).isTrue();
            assertThat(Arrays.stream(large).distinct()).containsExactly(6L);
            window.free();
        });
    }

    @OnEveryTransport
    void underLockAndUnlockANonBlockingCallHasTakenEffect(Transport transport) {
        transport.run(2, client -> {
            Window window = Window.allocate(client.world(), NBYTES, Protocol.LOCK_UNLOCK);
            int other = 1 - client.world().rank();
            Thread.currentThread().interrupt();
            Event put = window.putNb(other, 0, filled(8), 0, NBYTES);
            assertThat(Thread.interrupted()).isTrue();
            assertThat(put).isSameAs(Event.done());
            client.world().barrier();
            assertThat(lastTwo(window, NBYTES)).containsExactly(8, 8);
            window.free();
        });
    }

    @OnEveryTransport
    void operationsThatNobodyWaitsForCompleteByPollingAlone(Transport transport) {
        transport.run(2, client -> {
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(client.world(), NBYTES, protocol);
                AtomicInteger calls = new AtomicInteger();
                Event event = window.accumulateNb(1 - client.world().rank(), 0, filled(1), 0, NBYTES, Scale.ofLong(5));
                event.onCompletion(failure -> calls.addAndGet(failure == null ? 1 : 100));
                client.pollUntil(event.toFuture()::isDone);
                client.world().quiesce();
                assertThat(calls).hasValue(1);
                assertThat(lastTwo(window, NBYTES)).containsExactly(5, 5);
                window.free();
            }
        });
    }

    @OnEveryTransport
    void aTeamsFenceCoversAllOfItsWindows(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            List<Window> windows = Arrays.stream(Protocol.values())
                    .map(protocol -> Window.allocate(world, NBYTES, protocol))
                    .toList();
            windows.forEach(window -> window.accumulateNb(other, 0, filled(1), 0, NBYTES, Scale.ofLong(2)));
            Windows.of(world).fence(other);
            world.barrier();
            windows.forEach(window -> assertThat(lastTwo(window, NBYTES)).containsExactly(2, 2));
        });
    }

    @OnEveryTransport
    void aClientMayCloseWithOperationsInFlight(Transport transport) {
        assertThatNoException()
                .isThrownBy(() -> transport.run(2, client -> {
                    Window window = Window.allocate(client.world(), NBYTES);
                    for (int i = 0; i < 4; i++) {
                        window.accumulateNb(1 - client.world().rank(), 0, filled(1), 0, NBYTES, Scale.ofLong(1));
                    }
                }));
    }

    @Test
    void aDeferredTaskThatWouldWaitForTheCallBeneathItThrows() {
        Transport.named("threads-unmapped").run(1, client -> {
            Window window = Window.allocate(client.world(), 8, Protocol.LOCK_UNLOCK);
            AtomicReference<Throwable> thrown = new AtomicReference<>();
            client.defer(() -> thrown.set(catchThrowable(() -> window.fetchAddLong(0, 0, 10))));
            window.fetchAddLong(0, 0, 1);
            assertThat(thrown.get()).isInstanceOf(IllegalStateException.class).hasMessageContaining("deferred task");
            thrown.set(null);
            client.defer(() -> thrown.set(catchThrowable(() -> window.fetchAddLong(0, 0, 10))));
            client.poll();
            assertThat(thrown.get()).as("outside any call that locks").hasMessageContaining("deferred task");
            assertThat(window.fetchAddLong(0, 0, 0)).isOne();
        });
    }

    @Test
    void aCallbackThatThrowsFailsTheJob() {
        assertThatThrownBy(() -> Transport.named("threads-unmapped").run(1, client -> {
                    Window window = Window.allocate(client.world(), NBYTES);
                    window.accumulateNb(0, 0, filled(1), 0, NBYTES, Scale.ofLong(1))
                            .onCompletion(failure -> {
                                throw new IllegalStateException("out of luck");
                            });
                    client.pollUntil(() -> false);
                }))
                .hasMessageContaining("out of luck");
    }

    private static Memory filled(long value) {
        long[] words = new long[WORDS];
        Arrays.fill(words, value);
        return Memory.of(words);
    }

    private static long[] lastTwo(Window window, long end) {
        return new long[] {window.local().getLong(end - 16), window.local().getLong(end - 8)};
    }
}
