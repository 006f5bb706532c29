package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Checks that a call is refused with the right exception, whose message has each of some parts. */
final class Refusals {
    private Refusals() {}

    static void assertBadArgument(ThrowingCallable call, Object... parts) {
        assertRefused(IllegalArgumentException.class, call, parts);
    }

    static void assertBadState(ThrowingCallable call, Object... parts) {
        assertRefused(IllegalStateException.class, call, parts);
    }

    static void assertOutOfBounds(ThrowingCallable call, Object... parts) {
        assertRefused(IndexOutOfBoundsException.class, call, parts);
    }

    private static void assertRefused(Class<?> type, ThrowingCallable call, Object[] parts) {
        var refusal = assertThatThrownBy(call).isInstanceOf(type);
        for (Object part : parts) {
            refusal.hasMessageContaining(part.toString());
        }
    }
}
