package dev.gex.legacy.internal;

/**
 * A call came at the wrong stage of start-up. Calls that have a return code return {@code GASNET_ERR_NOT_INIT} instead.
 */
public final class NotReadyException extends IllegalStateException {
    private static final long serialVersionUID = 1;

    NotReadyException(String message) {
        super(message);
    }
}
