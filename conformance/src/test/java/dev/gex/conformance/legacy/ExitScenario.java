package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;

import dev.gex.Memory;
import dev.gex.MessageKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.locks.LockSupport;

/** What a node does to end its job, or while another does. Most of these never return. */
public enum ExitScenario {
    RETURN(() -> {}),
    RETURN_LATE(() -> {
        long end = System.nanoTime() + 3_000_000_000L;
        while (System.nanoTime() < end) {
            gasnet_get_val(next(), there(), 8);
            LockSupport.parkNanos(10_000_000);
        }
        System.out.println("node " + gasnet_mynode() + " finished");
    }),
    RETURN_WHILE_A_DAEMON_POLLS(() -> {
        Thread poller = new Thread(() -> GASNET_BLOCKUNTIL(() -> false));
        poller.setDaemon(true);
        poller.start();
    }),
    CLOSE(() -> gasnet_QueryGexObjects().client().close()),
    SYSTEM_EXIT_0(() -> System.exit(0)),
    SYSTEM_EXIT_8(() -> System.exit(8)),
    THROW(() -> {
        throw new IllegalStateException("on purpose");
    }),
    CRASH(() -> Runtime.getRuntime().halt(9)),
    SIGTERM(ExitScenario::terminateSelf),
    EXIT_5(() -> gasnet_exit(5)),
    EXIT_5_BEFORE_ATTACH(() -> gasnet_exit(5)),
    EXIT_5_ON_EVERY_THREAD(() -> {
        for (int i = 0; i < 3; i++) {
            new Thread(() -> gasnet_exit(5)).start();
        }
        gasnet_exit(5);
    }),
    EXIT_5_IN_A_HANDLER(() -> {
        gasnet_AMRequestShort0(next(), SCRIPTED);
        GASNET_BLOCKUNTIL(() -> false);
    }),
    EXIT_5_WITH_A_MESSAGE_PREPARED(() -> {
        gasnet_QueryGexObjects().team().am().prepare(MessageKind.MEDIUM, next(), null, 8, 8, 0);
        gasnet_exit(5);
    }),
    EXIT_5_WHILE_A_THREAD_SENDS(() -> {
        new Thread(ExitScenario::flood).start();
        gasnet_exit(5);
    }),
    ATTACH(() -> {}),
    BARRIER(Fixture::barrier),
    COMPUTE(ExitScenario::compute),
    POLL(() -> GASNET_BLOCKUNTIL(() -> false)),
    FLOOD(ExitScenario::flood);

    /** The status with which each node's listener calls {@code gasnet_exit}. */
    static final int LISTENERS_STATUS = 4;

    @SuppressWarnings("ImmutableEnumChecker") // No action has any state.
    private final Runnable action;

    ExitScenario(Runnable action) {
        this.action = action;
    }

    /** Takes node 0's scenario, and then that of the others. */
    public static void main(String[] args) {
        gasnet_init(args);
        gasnet_onExit(code -> {
            System.out.println("node " + gasnet_mynode() + " heard " + code);
            gasnet_exit(LISTENERS_STATUS);
            System.out.println("gasnet_exit returned");
        });
        script = token -> gasnet_exit(5);
        // Every node has its listener before any goes on.
        gasnet_QueryGexObjects().team().barrier();
        ExitScenario mine = valueOf(args[Math.min(gasnet_mynode(), 1)]);
        if (mine != EXIT_5_BEFORE_ATTACH) {
            gasnet_attach(handlers(), 2, GASNET_PAGESIZE, 0);
        }
        mine.action.run();
    }

    private static void compute() {
        while (true) {
            LockSupport.park();
        }
    }

    private static void flood() {
        Memory data = Memory.of(new byte[512]);
        while (true) {
            gasnet_AMRequestMedium0(next(), NOTING, data, 0, data.size());
            gasnet_AMRequestLong0(next(), NOTING, data, 0, data.size(), there());
            gasnet_put_nbi(next(), there(), data, 0, data.size());
            gasnet_get(data, 0, next(), there(), data.size());
            ARRIVALS.clear();
        }
    }

    private static void terminateSelf() {
        try {
            new ProcessBuilder("sh", "-c", "kill -TERM $PPID").start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        compute();
    }
}
