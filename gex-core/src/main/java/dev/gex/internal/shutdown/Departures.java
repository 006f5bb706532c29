package dev.gex.internal.shutdown;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Failures;
import dev.gex.spi.Lane;
import dev.gex.spi.Setting;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * This rank's part when another leaves. Buffered items are sent, new operations on that rank are refused, and it is let go
 * once those under way have ended and every frame has reached it. A thread of its own does that, and takes in what the leaver
 * still has to send, since the program may not be polling. Whatever is still pending when the other has gone fails, as it does
 * after a death.
 *
 * <p>Under a launcher that passes no news, the ranks tell each other, in frames that hold only an opcode.
 */
public final class Departures {
    /** A remote call may be meant to last, as a subscription is, so a departure waits only this long for its result. */
    static final long CALL_NANOS = 2_000_000_000L;

    private static final int LEAVING = Opcodes.CLOSE + 2;
    private static final int LET_GO = Opcodes.CLOSE + 3;
    private static final int LEFT = Opcodes.CLOSE + 4;

    private static final long LOOK_NANOS = 1_000_000;

    /** Beside a program that polls, most departures are over by this time, and have no need of copies. */
    private static final long RECEIVE_AFTER_NANOS = 50_000_000;

    private final ClientContext context;
    private final ClientState clientState;
    private final FrameRouter router;
    private final long timeout;
    private final Set<Integer> haveLetGo = ConcurrentHashMap.newKeySet();

    public Departures(ClientContext context) {
        this.context = context;
        this.clientState = context.state();
        this.router = context.router();
        this.timeout = context.settings().get(Setting.PEER_TIMEOUT).toNanos();
        clientState.onPeerLeaving((peer, letGo) -> context.threads().run("departure", () -> seeOff(peer, letGo)));
        serve(LEAVING, peer -> clientState.peerLeaving(peer, () -> tell(peer, LET_GO)));
        serve(LET_GO, haveLetGo::add);
        serve(LEFT, peer -> clientState.peerFailed(peer, Failures.LEFT));
    }

    void announceLeaving() {
        others().forEach(peer -> tell(peer, LEAVING));
    }

    boolean isLetGo() {
        return others().allMatch(haveLetGo::contains);
    }

    /** The others drop their links to this rank when they hear this, so a link that breaks is no failure from now on. */
    void announceLeft() {
        clientState.divertBrokenLinks((peer, reason) -> {});
        others().forEach(peer -> tell(peer, LEFT));
    }

    private IntStream others() {
        return IntStream.range(0, context.topology().size())
                .filter(peer -> peer != clientState.rank() && !clientState.hasFailed(peer));
    }

    private void serve(int opcode, IntConsumer onNotice) {
        context.poller()
                .serveOneSided(Lane.ONE_SIDED, opcode, (source, frame, length, owner) -> onNotice.accept(source));
    }

    private void tell(int peer, int opcode) {
        router.post(new CopiedFrame(router, peer, Lane.ONE_SIDED, Span.of(Memory.of(new long[] {opcode}))));
    }

    private void seeOff(int peer, Runnable letGo) {
        long start = System.nanoTime();
        boolean sent =
                await(peer, start, timeout, () -> context.engine().sendBuffers().sendLast(peer));
        clientState.refuseSendsTo(peer);
        // A send that takes no lock may have passed its check just before.
        sent &= await(peer, start, timeout, router.contexts()::areIdle);
        await(
                peer,
                start,
                timeout,
                () -> whileOpen(() -> {
                    context.operations().stopHoldingBack(rank -> rank == peer);
                    return !context.operations().hasAny(rank -> rank == peer, System.nanoTime() - start < CALL_NANOS);
                }));
        if (!(await(peer, start, timeout, () -> whileOpen(() -> router.isFlushed(peer))) && sent)) {
            String problem = "messages to rank %d, which has left, were still on their way after the peer time-out";
            context.engine().work().fail(new GexException(clientState.message("send", problem.formatted(peer))));
        }
        letGo.run();
        await(peer, start, 0, () -> false);
    }

    /** Waits until a condition holds or no longer matters. Returns false if the limit, unless it is 0, passes first. */
    private boolean await(int peer, long start, long limit, BooleanSupplier condition) {
        while (!clientState.isOver() && !clientState.hasFailed(peer) && !condition.getAsBoolean()) {
            long waited = System.nanoTime() - start;
            if (limit > 0 && waited >= limit) {
                return false;
            }
            if (waited < RECEIVE_AFTER_NANOS || !context.poller().receiveFrom(peer)) {
                Thread.interrupted();
                LockSupport.parkNanos(LOOK_NANOS);
            }
        }
        return true;
    }

    /** The conduit closes under the same lock, and must not be used afterwards. */
    private boolean whileOpen(BooleanSupplier condition) {
        return router.lockedGet(() -> clientState.isOver() || condition.getAsBoolean());
    }
}
