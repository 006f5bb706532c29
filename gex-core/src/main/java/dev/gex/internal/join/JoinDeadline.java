package dev.gex.internal.join;

import java.time.Duration;

/** The time that a rank has for joining its job, which is unlimited if {@code limit} is zero. */
record JoinDeadline(Duration limit, long start) {
    long nanosLeft() {
        return limit.isZero() ? Long.MAX_VALUE : limit.toNanos() - (System.nanoTime() - start);
    }
}
