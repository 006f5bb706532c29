package dev.gex.internal.progress;

import static dev.gex.stress.model.Interleavings.require;
import static dev.gex.stress.model.Scheduler.choose;
import static dev.gex.stress.model.Scheduler.dawdle;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.WaitMode;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.shm.Host;
import dev.gex.internal.shm.PeerSender;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Rank;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import dev.gex.stress.model.OnEverySchedule;
import dev.gex.stress.model.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Tag;

/**
 * Threads of rank 0 wait, in a real engine over real inboxes, for what the other ranks' threads do. A lost wake-up
 * leaves one asleep, which fails the run.
 */
@Tag("model")
class WakeUpTest {
    private static final FrameSink IGNORE = (source, frame, length, owner) -> {};

    private static final int[] BYSTANDERS = {0, 0, 1, 1, 4};

    private final AtomicInteger handled = new AtomicInteger();

    private Host host;
    private ProgressEngine engine;
    private FrameRouter router;
    private Wait bystanding = Wait.EVENT;
    private Runnable handler = handled::incrementAndGet;

    @OnEverySchedule(seeds = 10_000)
    void aCounterWakesItsSleepersEachTimeThatItIsUsed() {
        start();
        CompletionCounter counter = pending();
        AtomicInteger uses = new AtomicInteger(1);
        together(
                () -> {
                    engine.waits().await(counter, "first");
                    counter.expect();
                    uses.incrementAndGet();
                    engine.waits().await(counter, "again");
                },
                () -> engine.waits().await(counter, "other"),
                () -> {
                    counter.arrive(null);
                    spinUntil(() -> uses.get() == 2);
                    dawdle();
                    counter.arrive(null);
                });
    }

    @OnEverySchedule
    void aFrameWakesASleeperThoughItsSenderHasNoFence() {
        start();
        together(() -> awaitFrames(3), () -> send(1, 2), () -> send(2, 1));
    }

    @OnEverySchedule
    void theProgressOfAnotherThreadsPollWakesThoseThatItConcerns() {
        start();
        together(() -> awaitFrames(1), () -> awaitFrames(2), () -> poll(2), () -> send(1, 2));
    }

    @OnEverySchedule
    void aFrameThatComesWhileTheDispatchLockIsHeldIsNotLeftUnread() {
        start();
        together(() -> awaitFrames(1), () -> engine.locked(Scheduler::dawdle), () -> send(1, 1));
    }

    @OnEverySchedule(seeds = 10_000)
    void aWatcherThatLeavesHandsItsRoleOn() {
        start();
        CompletionCounter local = pending();
        CompletionCounter remote = pending();
        handler = () -> remote.arrive(null);
        long timeout = choose(2) == 0 ? Backoff.FOREVER : 300_000;
        Scheduler.together(
                () -> engine.waits().await(Wait.EVENT, local, timeout, "leaves"),
                () -> engine.waits().await(remote, "stays"),
                () -> {
                    send(1, 1);
                    local.arrive(null);
                });
    }

    @OnEverySchedule
    void aFlagThatARingFollowsWakesItsSleeperWhoeverWatches() {
        start();
        long flag = host.rank(1).collectiveAreaOf(1);
        together(() -> engine.waits().await(Wait.FLAG, () -> Raw.getLongAcquire(flag) == 1, "flag"), () -> {
            Raw.putLongRelease(flag, 1);
            host.rank(1).doorbellOf(0).ringIfArmed();
        });
    }

    @OnEverySchedule
    void aWordThatNothingFollowsIsSeenWhoeverWatches() {
        start();
        long word = host.rank(1).collectiveAreaOf(0);
        together(() -> engine.waits().await(Wait.WORD, () -> Raw.getLongAcquire(word) == 1, "word"), () -> {
            dawdle();
            Raw.putLongRelease(word, 1);
        });
    }

    @OnEverySchedule
    void theJobsFailureEndsEveryWait() {
        start();
        bystanding = Wait.CLEAN_UP;
        together(
                () -> assertThrows(GexException.class, () -> engine.waits().await(pending(), "event")),
                () -> assertThrows(GexException.class, () -> engine.waits().await(Wait.FLAG, () -> false, "flag")),
                () -> engine.state().jobFailed(new GexException("planned")));
    }

    @OnEverySchedule
    void aRanksFailureEndsTheWaitsForRoomThere() {
        start();
        fill(host.sender(0, 1));
        Runnable sender = () -> assertThrows(PeerFailedException.class, () -> sendShared(Long.BYTES));
        together(sender, sender, () -> engine.state().peerFailed(1, "planned"));
    }

    @OnEverySchedule
    void roomInARingWakesEveryThreadInLine() {
        start();
        fill(host.sender(0, 1));
        together(() -> sendShared(Long.BYTES), () -> sendShared(Long.BYTES), this::read);
    }

    /** Reading any of a rank's rings answers its request for room, so a thread that still has none must ask again. */
    @OnEverySchedule(seeds = 10_000)
    void aThreadAsksForRoomAgainIfTheAnswerWasForAnotherRing() {
        start();
        PeerSender full = host.sender(0, 1);
        fill(full);
        together(() -> engine.waits().awaitRoom(1, 0, () -> full.hasRoom(Long.BYTES), "send"), () -> {
            host.announceRoom(1, 0);
            dawdle();
            dawdle();
            read();
        });
    }

    @OnEverySchedule
    void aBufferThatComesFreeWakesTheThreadsThatWantOne() {
        start();
        sendLong(host.sender(2, 1));
        sendLong(host.sender(2, 1));
        AtomicInteger sent = new AtomicInteger();
        together(
                () -> {
                    sendShared(Host.LONG_FRAME);
                    sent.incrementAndGet();
                },
                () -> {
                    sendShared(Host.LONG_FRAME + 1);
                    sent.incrementAndGet();
                },
                () -> sendLong(host.sender(2, 1)),
                () -> spinUntil(() -> {
                    read();
                    return sent.get() == 2;
                }));
    }

    @OnEverySchedule
    void aCallbackThatFallsDueOutsideAPollIsRunAndEndsTheWait() {
        start();
        Completion event = new Completion(engine, "event");
        event.expect();
        event.onCompletion(failure -> handled.incrementAndGet());
        together(event::await, () -> poll(2), () -> event.arrive(null));
        require(handled.get() == 1, "the callback did not run once");
    }

    @OnEverySchedule
    void aTaskThatIsDeferredWhileAnotherRunsIsNotLeftWaiting() {
        start();
        Runnable defer = () -> {
            engine.defer(() -> {
                dawdle();
                handled.incrementAndGet();
            });
            poll(choose(2));
        };
        together(() -> awaitFrames(2), defer, defer);
    }

    /** Not in the constructor, which JUnit also runs outside the scheduler. */
    private void start() {
        host = new Host(3);
        Rank rank = Rank.on(host.rank(0), () -> handler.run());
        engine = rank.engine();
        router = rank.router();
        engine.setWaitMode(choose(4) == 0 ? WaitMode.SPIN_BLOCK : WaitMode.BLOCK);
        // A ring's first frame rings the doorbell with a fence, so only later ones can race with a sleeper.
        host.sender(1, 0).offer(Opcodes.FIRST_USER, 0);
        engine.poll();
        handled.set(0);
    }

    /**
     * Adds threads that only wait. They take turns as the watcher, whose own looks would save it from a lost wake-up.
     */
    private void together(Runnable... actions) {
        CompletionCounter running = new CompletionCounter(null);
        List<Runnable> threads = new ArrayList<>();
        for (Runnable action : actions) {
            running.expect();
            threads.add(() -> {
                action.run();
                // Counting is a fence, which must not always follow the action's last store at once.
                dawdle();
                running.arrive(null);
            });
        }
        for (int bystanders = BYSTANDERS[choose(BYSTANDERS.length)]; bystanders > 0; bystanders--) {
            threads.add(() -> engine.waits().await(bystanding, running, "bystander"));
        }
        Scheduler.together(threads.toArray(Runnable[]::new));
    }

    private static CompletionCounter pending() {
        CompletionCounter counter = new CompletionCounter(null);
        counter.expect();
        return counter;
    }

    private void awaitFrames(int count) {
        engine.waits().await(Wait.PROGRESS, () -> handled.get() >= count, "frames");
    }

    private void send(int from, int count) {
        for (int i = 0; i < count; i++) {
            host.sender(from, 0).offer(Opcodes.FIRST_USER, 0);
            dawdle();
        }
    }

    private void poll(int times) {
        for (int i = 0; i < times; i++) {
            engine.poll();
            dawdle();
        }
    }

    /** Sends to rank 1 as {@code SharedOutlet} does. */
    private void sendShared(int length) {
        BooleanSupplier hasRoom = () -> router.lockedGet(() -> {
            engine.state().check("send", 1);
            return router.hasRoom(1, Lane.REQUEST, length);
        });
        while (!router.lockedGet(() -> send(host.sender(0, 1), length))) {
            engine.waits().awaitRoom(1, length, hasRoom, "send");
        }
    }

    private static void sendLong(PeerSender sender) {
        send(sender, Host.LONG_FRAME);
    }

    private static boolean send(PeerSender sender, int length) {
        boolean room = sender.claim(length) != Conduit.FULL;
        if (room) {
            sender.commit(length);
        }
        return room;
    }

    private static void fill(PeerSender sender) {
        for (int i = 0; i < Host.SLOTS; i++) {
            sender.offer(Opcodes.FIRST_USER, 0);
        }
    }

    /** Has rank 1 read all that waits. */
    private void read() {
        host.rank(1).inbox().poll(IGNORE, IGNORE);
    }

    private static void spinUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            Scheduler.yieldCore();
        }
    }
}
