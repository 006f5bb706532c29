package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.AtomicOp;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.runtime.Messenger;
import dev.gex.runtime.Signals;
import dev.gex.window.Protocol;
import dev.gex.window.Scale;
import dev.gex.window.Shape;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The events of windows, signals and messengers follow the core's rules. */
class ServiceEventTest {
    private static final int WORDS = 400_000;
    private static final long NBYTES = WORDS * 8L;

    // Static, because each rank has its own copy of what a program captures.
    private static final Semaphore WAITING = new Semaphore(0);
    private static final AtomicLong WAITER = new AtomicLong();

    @OnEveryTransport
    void aCallbackMayStartWhatDoesNotWait(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment segment = world.attach(NBYTES + 8);
            AtomicLong heard = new AtomicLong();
            Messenger messenger = Messenger.create(world, (source, tag, payload) -> heard.addAndGet(payload.size()));
            Signals signals = Signals.create(world);
            List<Window> windows = List.of(
                    Window.allocate(world, 3 * NBYTES), Window.allocate(world, 3 * NBYTES, Protocol.FLUSH_LOCAL));
            Window locking = Window.allocate(world, 8, Protocol.LOCK_UNLOCK);
            windows.forEach(window -> filled(7).copyTo(0, window.local(), 2 * NBYTES, NBYTES));
            world.barrier();
            if (world.rank() == 0) {
                Memory ones = filled(1);
                Memory fetched = filled(0);
                long there = world.segmentOf(1).address();
                List<Supplier<Event>> starts = new ArrayList<>();
                for (long nbytes : new long[] {8, NBYTES}) {
                    for (Window window : windows) {
                        starts.add(() -> window.putNb(1, 0, ones, 0, Shape.strided(8, nbytes / 8, 8, 8)));
                        starts.add(() -> window.putNb(1, 0, ones, 0, nbytes));
                        starts.add(() -> window.accumulateNb(1, NBYTES, ones, 0, nbytes, Scale.ofLong(2)));
                        starts.add(() -> window.getNb(1, 2 * NBYTES, fetched, 0, nbytes));
                    }
                    starts.add(() -> signals.putNb(1, there, ones, 0, nbytes, there + NBYTES, AtomicOp.ADD, 1));
                    starts.add(() -> messenger.sendNb(1, 0, ones, 0, nbytes));
                }
                // The barrier is pending until rank 1 has heard from this one, so the first stages run in a callback.
                CompletableFuture<?> chain = world.barrierNb().toFuture().thenRun(() -> {
                    assertThat(catchThrowable(() -> windows.get(0).put(1, 0, ones, 0, 8)))
                            .isInstanceOf(IllegalStateException.class);
                    assertThat(catchThrowable(() -> locking.putNb(1, 0, ones, 0, 8)))
                            .isInstanceOf(IllegalStateException.class);
                });
                for (Supplier<Event> start : starts) {
                    chain = chain.thenCompose(unused -> start.get().toFuture());
                }
                messenger.send(1, 0, ones, 0, 1);
                client.pollUntil(chain::isDone);
                chain.join();
                assertThat(fetched.getLong(NBYTES - 8)).isEqualTo(7);
            } else {
                client.pollUntil(() -> heard.get() > 0);
                world.barrier();
            }
            world.quiesce();
            if (world.rank() == 1) {
                assertThat(heard).hasValue(1 + 8 + NBYTES);
                assertThat(segment.memory().getLong(NBYTES)).isEqualTo(2);
                assertThat(distinct(segment.memory(), 0)).containsExactly(1L);
                for (Window window : windows) {
                    assertThat(distinct(window.local(), 0)).containsExactly(1L);
                    assertThat(distinct(window.local(), NBYTES)).containsExactly(4L, 2L);
                }
            }
        });
    }

    @OnEveryTransport
    void anInterruptedCallReadsItsSourceNoMoreAndAFenceCoversIt(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment segment = world.attach(NBYTES + 8);
            List<List<Long>> heard = new CopyOnWriteArrayList<>();
            Messenger messenger = Messenger.create(world, (source, tag, payload) -> heard.add(distinct(payload, 0)));
            Signals signals = Signals.create(world);
            Window window = Window.allocate(world, 4 * NBYTES);
            int other = 1 - world.rank();
            long there = world.segmentOf(other).address();
            Shape backwards = Shape.strided(8, WORDS, 8, -8);
            List<Consumer<Memory>> calls = List.of(
                    source -> window.put(other, 0, source, 0, NBYTES),
                    source -> window.put(other, NBYTES, source, NBYTES - 8, backwards),
                    source -> window.accumulate(other, 2 * NBYTES, source, 0, NBYTES, Scale.ofLong(1)),
                    source -> window.accumulate(other, 3 * NBYTES, source, NBYTES - 8, backwards, Scale.ofLong(1)),
                    source -> signals.put(other, there, source, 0, NBYTES, there + NBYTES, AtomicOp.SET, 1),
                    source -> messenger.send(other, 0, source, 0, NBYTES));
            for (Consumer<Memory> call : calls) {
                Memory source = filled(5);
                Thread.currentThread().interrupt();
                Throwable thrown = catchThrowable(() -> call.accept(source));
                assertThat(Thread.interrupted()).isTrue();
                if (thrown != null) {
                    assertThat(thrown).hasCauseInstanceOf(InterruptedException.class);
                }
                source.fill(0, NBYTES, (byte) -1);
            }
            Windows.of(world).sync();
            for (int i = 0; i < 4; i++) {
                assertThat(distinct(window.local(), i * NBYTES)).as("call " + i).containsExactly(5L);
            }
            signals.waitUntil(segment.address() + NBYTES, value -> value == 1);
            assertThat(distinct(segment.memory(), 0)).containsExactly(5L);
            world.quiesce();
            assertThat(heard).containsExactly(List.of(5L));
        });
    }

    @Test
    void aWaiterSleepsUntilItIsWoken() {
        Transport.named("threads-unmapped").run(2, client -> {
            for (Protocol protocol : List.of(Protocol.REQUEST, Protocol.FLUSH_LOCAL)) {
                Window window = Window.allocate(client.world(), NBYTES, protocol);
                if (client.world().rank() == 0) {
                    WAITER.set(Thread.currentThread().getId());
                    client.pollUntil(WAITING::hasQueuedThreads);
                    Event[] events = {window.accumulateNb(1, 0, filled(1), 0, NBYTES, Scale.ofLong(1))};
                    WAITING.release();
                    Event.awaitSome(events);
                } else {
                    WAITING.acquire();
                    Thread.sleep(100);
                    long before = sleepsOf(WAITER.get());
                    Thread.sleep(200);
                    // A thread that looks on a timer sleeps about once a millisecond.
                    assertThat(sleepsOf(WAITER.get()) - before).isLessThan(20);
                }
                window.free();
            }
        });
    }

    @Test
    void aRankAcrossANetworkNeedNotPoll(@TempDir Path folder) {
        String done = folder.resolve("done").toString();
        Transport.named("udp").run(2, client -> {
            Window window = Window.allocate(client.world(), NBYTES, Protocol.LOCK_UNLOCK);
            client.world().barrier();
            if (client.world().rank() == 0) {
                window.accumulate(1, 0, filled(1), 0, NBYTES, Scale.ofLong(3));
                assertThat(window.swapLong(1, 0, 3)).isEqualTo(3);
                Files.createFile(Path.of(done));
            } else {
                while (!Files.exists(Path.of(done))) {
                    Thread.sleep(2);
                }
                assertThat(distinct(window.local(), 0)).containsExactly(3L);
            }
        });
    }

    private static long sleepsOf(long thread) {
        return ManagementFactory.getThreadMXBean().getThreadInfo(thread).getWaitedCount();
    }

    private static Memory filled(long value) {
        long[] words = new long[WORDS];
        Arrays.fill(words, value);
        return Memory.of(words);
    }

    private static List<Long> distinct(Memory memory, long offset) {
        return LongStream.range(0, WORDS)
                .map(i -> memory.getLong(offset + 8 * i))
                .distinct()
                .boxed()
                .toList();
    }
}
