package dev.gex;

/** A kind of completion that can be waited for apart from the others. Answers to {@code GEX_EC_*}. */
public enum EventCategory {
    /** The data of gets has arrived. */
    GET,
    /** The data of puts, and the effect of atomics that fetch nothing, is visible at their targets. */
    PUT,
    /** The sources of puts may be changed; see {@link LocalCompletion}. */
    LOCAL,
    /** Read-modify-write atomics have taken effect, and what they fetch has arrived. */
    ATOMIC
}
