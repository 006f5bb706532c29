package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.legacy.gasnet_hsl_t;
import dev.gex.legacy.gasnett_cond_t;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Condition variables on handler-safe locks. */
final class ConditionChecks {
    private static final gasnet_hsl_t LOCK = GASNET_HSL_INITIALIZER();
    private static final gasnett_cond_t CONDITION = new gasnett_cond_t();

    private ConditionChecks() {}

    @Check
    static void noSignalOfAHandlerIsMissed() {
        int rounds = 20;
        int[] arrived = {0};
        script = token -> locked(() -> {
            arrived[0]++;
            gasnett_cond_signal(CONDITION);
        });
        barrier();
        whileAnotherThreadPolls(() -> {
            for (int round = 1; round <= rounds; round++) {
                gasnet_AMRequestShort0(next(), SCRIPTED);
                gasnet_hsl_lock(LOCK);
                while (arrived[0] < round) {
                    gasnett_cond_wait(CONDITION, LOCK);
                }
                gasnet_hsl_unlock(LOCK);
            }
        });
        assertThat(arrived).containsExactly(rounds);
    }

    @Check
    static void aSignalWakesOneWaiterAndABroadcastTheRest() {
        AtomicInteger waiting = new AtomicInteger();
        List<CompletableFuture<Void>> waiters = Stream.generate(() -> onAnotherThread(() -> locked(() -> {
                    waiting.incrementAndGet();
                    gasnett_cond_wait(CONDITION, LOCK);
                    waiting.decrementAndGet();
                })))
                .limit(3)
                .toList();
        GASNET_BLOCKUNTIL(() -> waiting.get() == 3);
        locked(() -> gasnett_cond_signal(CONDITION));
        GASNET_BLOCKUNTIL(() -> waiting.get() < 3);
        barrier();
        assertThat(waiting).hasValue(2);
        locked(() -> gasnett_cond_broadcast(CONDITION));
        waiters.forEach(CompletableFuture::join);
    }

    @Check
    static void aWaitThatCannotBeMadeThrowsAndKeepsItsLock() {
        misuse(() -> gasnett_cond_wait(CONDITION, LOCK), "must hold the lock");
        gasnet_hsl_t outer = GASNET_HSL_INITIALIZER();
        gasnet_hsl_lock(outer);
        locked(() -> misuse(() -> gasnett_cond_wait(CONDITION, LOCK), "and no other"));
        gasnet_hsl_unlock(outer);
        locked(() -> {
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> gasnett_cond_wait(CONDITION, LOCK))
                    .isInstanceOf(GexException.class)
                    .hasMessageContaining("interrupted");
            assertThat(Thread.interrupted()).isTrue();
        });
        script = token -> {
            locked(() -> misuse(() -> gasnett_cond_wait(CONDITION, LOCK), "not allowed in a handler"));
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
        };
        gasnet_AMRequestShort0(gasnet_mynode(), SCRIPTED);
        nextArrival();
    }

    private static void locked(Runnable action) {
        gasnet_hsl_lock(LOCK);
        action.run();
        gasnet_hsl_unlock(LOCK);
    }
}
