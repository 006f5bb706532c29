package dev.gex;

/** When the source of a non-blocking put may be changed again. Corresponds to GASNet's {@code lc_opt}. */
public enum LocalCompletion {
    /** As soon as the call returns. The default. */
    NOW,
    /** Once the whole put is complete. */
    DEFER,
    /** For implicit puts: once {@link EventCategory#LOCAL} is complete. */
    GROUP,
    /** For puts with an event: once its {@linkplain Event#leaf leaf} for {@link EventCategory#LOCAL} is complete. */
    EVENT
}
