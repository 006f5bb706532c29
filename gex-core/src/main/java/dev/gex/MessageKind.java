package dev.gex;

/** What an Active Message carries besides its arguments. */
public enum MessageKind {
    /** Nothing. */
    SHORT,
    /** A payload that is lent to the handler. */
    MEDIUM,
    /** A payload that is written to the target's segment before the handler runs. */
    LONG
}
