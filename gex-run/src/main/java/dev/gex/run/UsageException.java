package dev.gex.run;

/** A job that cannot be started as asked. The message is for the user, and needs no stack trace. */
final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UsageException(String message) {
        super(message);
    }
}
