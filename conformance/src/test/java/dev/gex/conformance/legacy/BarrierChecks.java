package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.concurrent.CompletableFuture;

/** The split-phase barrier. */
final class BarrierChecks {
    private BarrierChecks() {}

    @Check
    static void equalNamesMatchAndAreTheResult() {
        for (int id : new int[] {0, -1, 42, Integer.MIN_VALUE, Integer.MAX_VALUE}) {
            assertEveryFormGives(GASNET_OK, id, 0);
            int[] result = {7};
            assertThat(gasnet_barrier_result(result)).isZero();
            assertThat(result).containsExactly(id);
        }
    }

    @Check
    static void anonymousNodesMatchAnyName() {
        assertEveryFormGives(GASNET_OK, isLast() ? 42 : gasnet_mynode(), isLast() ? 0 : GASNET_BARRIERFLAG_ANONYMOUS);
        int[] result = {7};
        assertThat(gasnet_barrier_result(result)).isZero();
        assertThat(result).containsExactly(42);
        for (int flags : new int[] {GASNET_BARRIERFLAG_ANONYMOUS, GASNET_BARRIERFLAG_UNNAMED}) {
            assertEveryFormGives(GASNET_OK, gasnet_mynode(), flags);
            assertThat(gasnet_barrier_result(result)).isNotZero();
        }
    }

    @Check
    static void namesThatDifferInOneBitMismatchOnEveryNode() {
        int expected = gasnet_nodes() > 1 ? GASNET_ERR_BARRIER_MISMATCH : GASNET_OK;
        for (int bit : new int[] {0, 31}) {
            assertEveryFormGives(expected, isLast() ? 6 ^ (1 << bit) : 6, 0);
        }
    }

    @Check
    static void oneNodeCanForceAMismatchOnAll() {
        assertEveryFormGives(
                GASNET_ERR_BARRIER_MISMATCH, 1, isLast() ? GASNET_BARRIERFLAG_MISMATCH : GASNET_BARRIERFLAG_ANONYMOUS);
    }

    @Check
    static void aWaitWithAnotherNameMismatchesOnThatNodeAlone() {
        int expected = isLast() ? GASNET_ERR_BARRIER_MISMATCH : GASNET_OK;
        for (boolean trying : new boolean[] {false, true}) {
            gasnet_barrier_notify(3, 0);
            assertThat(finish(trying, isLast() ? 4 : 3, 0)).isEqualTo(expected);
            // The name that it is held against may come from another node.
            gasnet_barrier_notify(3, gasnet_mynode() == 0 ? 0 : GASNET_BARRIERFLAG_ANONYMOUS);
            assertThat(finish(trying, isLast() ? 4 : 3, 0)).isEqualTo(expected);
        }
    }

    @Check
    static void aWaitMayUseOtherFlagsThanItsNotifyAndNeverNamesTheBarrier() {
        int[] name = {-1};
        for (boolean trying : new boolean[] {false, true}) {
            for (int unnamed : new int[] {GASNET_BARRIERFLAG_ANONYMOUS, GASNET_BARRIERFLAG_UNNAMED}) {
                gasnet_barrier_notify(1, unnamed);
                assertThat(finish(trying, 20 + gasnet_mynode(), 0)).isEqualTo(GASNET_OK);
                assertThat(gasnet_barrier_result(name)).isNotZero();
                gasnet_barrier_notify(6, 0);
                assertThat(finish(trying, 7, unnamed)).isEqualTo(GASNET_OK);
                assertThat(gasnet_barrier_result(name)).isZero();
                assertThat(name).containsExactly(6);
            }
            gasnet_barrier_notify(8, 0);
            assertThat(finish(trying, 8, GASNET_BARRIERFLAG_MISMATCH)).isEqualTo(GASNET_OK);
            gasnet_barrier_notify(8, isLast() ? GASNET_BARRIERFLAG_MISMATCH : 0);
            assertThat(finish(trying, 8, GASNET_BARRIERFLAG_ANONYMOUS)).isEqualTo(GASNET_ERR_BARRIER_MISMATCH);
        }
    }

    @Check(minNodes = 3)
    static void anonymousNodesHearOfAMismatchBetweenTwoOthers() {
        int me = gasnet_mynode();
        assertEveryFormGives(GASNET_ERR_BARRIER_MISMATCH, me, me < 2 ? 0 : GASNET_BARRIERFLAG_ANONYMOUS);
    }

    @Check
    static void barriersPassWhileAnotherThreadPolls() {
        whileAnotherThreadPolls(() -> {
            for (int id = 0; id < 5; id++) {
                assertEveryFormGives(GASNET_OK, id, 0);
            }
        });
    }

    @Check
    static void aBarrierIsNotReadyUntilEveryNodeHasNotified() {
        if (gasnet_mynode() == 0) {
            gasnet_barrier_notify(1, 0);
            for (int node = 1; node < gasnet_nodes(); node++) {
                assertThat(gasnet_barrier_try(1, 0)).isEqualTo(GASNET_ERR_NOT_READY);
                gasnet_AMRequestMedium0(node, NOTING, 0, 0);
            }
        } else {
            nextArrival();
            gasnet_barrier_notify(1, 0);
        }
        assertThat(CompletableFuture.supplyAsync(() -> gasnet_barrier_wait(1, 0))
                        .join())
                .isEqualTo(GASNET_OK);
    }

    @Check
    static void barrierCallsOutOfOrderAreDiagnosed() {
        misuse(() -> gasnet_barrier_wait(0, 0), "no gasnet_barrier_notify");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> gasnet_barrier_notify(0, 8))
                .withMessageContaining("flags 8");
        gasnet_barrier_notify(0, 0);
        misuse(() -> gasnet_barrier_notify(0, 0), "has not been waited for");
        misuse(() -> gasnet_barrier(0, 0), "has not been waited for");
        misuse(() -> gasnet_barrier_result(new int[1]), "not over");
        assertThat(gasnet_barrier_wait(0, 0)).isEqualTo(GASNET_OK);
        misuse(() -> gasnet_barrier_try(0, 0), "no gasnet_barrier_notify");
    }

    /** Neighbouring nodes use different forms for the same barrier. */
    private static void assertEveryFormGives(int expected, int id, int flags) {
        for (int round = 0; round < 3; round++) {
            int form = (round + gasnet_mynode()) % 3;
            if (form > 0) {
                gasnet_barrier_notify(id, flags);
            }
            int code = form == 0 ? gasnet_barrier(id, flags) : finish(form == 2, id, flags);
            assertThat(code).isEqualTo(expected);
        }
    }

    private static int finish(boolean trying, int id, int flags) {
        int code = trying ? gasnet_barrier_try(id, flags) : gasnet_barrier_wait(id, flags);
        while (trying && code == GASNET_ERR_NOT_READY) {
            Thread.yield();
            code = gasnet_barrier_try(id, flags);
        }
        return code;
    }

    private static boolean isLast() {
        return gasnet_mynode() == gasnet_nodes() - 1;
    }
}
