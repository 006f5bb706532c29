package dev.gex;

/** What an Active Message carries besides its arguments. */
public enum MessageKind {
    /** No payload. */
    SHORT,
    /** A payload in a temporary buffer, which is valid until the handler returns. */
    MEDIUM,
    /** A payload that is written to the target's segment before the handler runs. */
    LONG
}
