package dev.gex;

/** A kind of completion that can be waited for separately. Corresponds to {@code GEX_EC_*}. */
public enum EventCategory {
    /** The data of gets, and of {@link AtomicOp#GET}, has arrived. */
    GET,
    /** The data of puts, and of {@link AtomicOp#SET}, is visible at their targets. */
    PUT,
    /** The sources of puts with {@link LocalCompletion#GROUP} or {@link LocalCompletion#EVENT} may be changed. */
    LOCAL,
    /** All other atomics have taken effect, whether or not they fetch, and what they fetch has arrived. */
    ATOMIC
}
