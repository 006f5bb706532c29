package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.conformance.Outcome;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** How a job ends once its checks have passed, which is a check too. */
enum Ending {
    EXIT("exitOnOneNodeEndsTheJobWithItsCodeAndTellsTheOthers"),
    EXIT_IN_HANDLER("exitInAHandlerUnderALockEndsTheJobWithItsCodeAndTellsTheOthers"),
    RETURN("returningFromMainOnEveryNodeEndsTheJobWithZeroAndTellsNobody"),
    CLOSE("closingTheClientEndsTheJobWithZero");

    private static final int CODE = 17;
    private static final long OVER = 1;
    private static final List<String> LISTENERS = List.of("first", "second");

    final String claim;

    Ending(String claim) {
        this.claim = claim;
    }

    /** Runs on every node. */
    void perform() {
        if (this == CLOSE) {
            gasnet_QueryGexObjects().client().close();
            return;
        }
        // Each ends as the specification has a SIGQUIT handler end, which must not keep the next from running.
        LISTENERS.forEach(listener -> gasnet_onExit(code -> {
            System.out.println(heard(gasnet_mynode(), listener, code));
            gasnet_exit(code);
            System.out.println("heard gasnet_exit return");
        }));
        if (this == RETURN) {
            return;
        }
        int exiting = gasnet_QueryGexObjects().endpoint().register(message -> {
            gasnet_hsl_lock(GASNET_HSL_INITIALIZER());
            gasnet_exit(256 + CODE);
        });
        reset();
        int last = gasnet_nodes() - 1;
        if (gasnet_mynode() < last) {
            // Once the last node no longer needs it for the barrier, a node makes no more calls.
            GASNET_BLOCKUNTIL(() -> memory().getLongVolatile(0) == OVER);
            while (true) {
                LockSupport.park();
            }
        }
        for (int node = 0; node < last; node++) {
            gasnet_put_nbi_val(node, segmentOf(node).addr, OVER, Long.BYTES);
        }
        if (this == EXIT) {
            gasnet_exit(256 + CODE);
        }
        gasnet_AMRequestShort0(last, exiting);
        GASNET_BLOCKUNTIL(() -> false);
    }

    void verify(Outcome outcome, int nodes) {
        boolean quiet = this == CLOSE || this == RETURN;
        assertThat(outcome.status()).as(outcome.err()).isEqualTo(quiet ? 0 : CODE);
        assertThat(outcome.out().lines().filter(line -> line.contains("heard")))
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, quiet ? 0 : nodes - 1)
                        .boxed()
                        .flatMap(node -> LISTENERS.stream().map(listener -> heard(node, listener, CODE)))
                        .toList());
    }

    private static String heard(int node, String listener, int code) {
        return "node %d's %s listener heard %d".formatted(node, listener, code);
    }
}
