package dev.gex;

import org.jspecify.annotations.Nullable;

/** Thrown when a job or an operation fails for a reason other than a bad argument. */
public class GexException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Makes an exception with no cause. */
    public GexException(String message) {
        super(message);
    }

    /** Makes an exception with a cause. */
    public GexException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
