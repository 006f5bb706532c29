package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.gex.legacy.gasnet_hsl_t;
import java.util.concurrent.CompletableFuture;

/** No-interrupt sections and handler-safe locks. */
final class LockChecks {
    private LockChecks() {}

    @Check
    static void noInterruptSectionsNestNeedNoPairingAndForbidNothing() {
        gasnet_resume_interrupts();
        gasnet_hold_interrupts();
        gasnet_hold_interrupts();
        gasnet_put_val(next(), there(), 5, 8);
        assertThat(gasnet_AMPoll()).isEqualTo(GASNET_OK);
        assertThat(gasnet_get_val(next(), there(), 8)).isEqualTo(5);
        gasnet_resume_interrupts();
    }

    @Check
    static void holdingInterruptsIsIgnoredInAHandlerAndUnderALock() {
        script = token -> {
            gasnet_resume_interrupts();
            gasnet_hold_interrupts();
            gasnet_hold_interrupts();
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
        };
        barrier();
        gasnet_AMRequestShort0(next(), SCRIPTED);
        nextArrival();
        barrier();
        gasnet_hsl_t lock = GASNET_HSL_INITIALIZER();
        gasnet_hsl_lock(lock);
        gasnet_hold_interrupts();
        gasnet_hsl_unlock(lock);
        assertThat(gasnet_AMPoll()).isEqualTo(GASNET_OK);
    }

    @Check
    static void aLockKeepsHandlersAndThreadsApart() {
        gasnet_hsl_t lock = GASNET_HSL_INITIALIZER();
        int[] counter = {0};
        Runnable increment = () -> {
            gasnet_hsl_lock(lock);
            int seen = counter[0];
            Thread.yield();
            counter[0] = seen + 1;
            gasnet_hsl_unlock(lock);
        };
        script = token -> {
            increment.run();
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
        };
        barrier();
        CompletableFuture<Void> other = CompletableFuture.runAsync(() -> {
            for (int i = 0; i < 25; i++) {
                increment.run();
                TransferChecks.spin(() -> gasnet_hsl_trylock(lock));
                counter[0]++;
                gasnet_hsl_unlock(lock);
                gasnet_AMRequestShort0(next(), SCRIPTED);
            }
        });
        for (int i = 0; i < 25; i++) {
            gasnet_AMRequestShort0(next(), SCRIPTED);
        }
        GASNET_BLOCKUNTIL(() -> ARRIVALS.size() == 50);
        barrier();
        other.join();
        assertThat(counter[0]).isEqualTo(100);
    }

    @Check
    static void trylockIsNotReadyWhileAnotherThreadHoldsTheLock() {
        gasnet_hsl_t lock = GASNET_HSL_INITIALIZER();
        assertThat(gasnet_hsl_trylock(lock)).isEqualTo(GASNET_OK);
        assertThat(CompletableFuture.supplyAsync(() -> gasnet_hsl_trylock(lock)).join())
                .isEqualTo(GASNET_ERR_NOT_READY);
        gasnet_hsl_unlock(lock);
    }

    @Check
    static void eachMisuseOfALockIsDiagnosed() {
        long there = there();
        gasnet_hsl_t outer = new gasnet_hsl_t();
        gasnet_hsl_t inner = GASNET_HSL_INITIALIZER();
        misuse(() -> gasnet_hsl_lock(outer), "has not been given to gasnet_hsl_init");
        gasnet_hsl_init(outer);
        misuse(() -> gasnet_hsl_init(outer), "initialised already");
        misuse(() -> gasnet_hsl_unlock(outer), "does not hold");
        gasnet_hsl_lock(outer);
        gasnet_hsl_lock(inner);
        misuse(() -> gasnet_hsl_lock(outer), "holds the lock already");
        misuse(() -> gasnet_hsl_trylock(outer), "holds the lock already");
        misuse(() -> gasnet_AMPoll(), "gasnet_AMPoll: not allowed under a handler-safe lock");
        misuse(() -> gasnet_AMRequestShort0(next(), SCRIPTED), "under a handler-safe lock");
        misuse(() -> gasnet_hsl_unlock(outer), "reverse of the order");
        misuse(() -> gasnet_hsl_destroy(outer), "is held");
        misuse(() -> gasnet_put_val(next(), there, 1, 8), "under a handler-safe lock");
        misuse(() -> gasnet_QueryGexObjects().client().poll(), "under a handler-safe lock");
        gasnet_hsl_unlock(inner);
        gasnet_hsl_unlock(outer);
        gasnet_hsl_destroy(outer);
        misuse(() -> gasnet_hsl_trylock(outer), "destroyed");
        misuse(() -> gasnet_hsl_destroy(outer), "destroyed");
    }

    @Check
    static void aHandlerMayNotReplyUnderALock() {
        gasnet_hsl_t lock = GASNET_HSL_INITIALIZER();
        script = token -> {
            gasnet_hsl_lock(lock);
            misuse(() -> gasnet_AMReplyMedium0(token, NOTING, 0, 0), "under a handler-safe lock");
            gasnet_hsl_unlock(lock);
            gasnet_AMReplyMedium0(token, NOTING, 0, 0);
        };
        gasnet_AMRequestShort0(gasnet_mynode(), SCRIPTED);
        nextArrival();
    }

    static void misuse(Runnable call, String words) {
        assertThatIllegalStateException().isThrownBy(call::run).withMessageContaining(words);
    }
}
