package dev.gex;

/**
 * The code that runs when an Active Message arrives.
 *
 * <p>A handler runs on whichever thread is polling, and the client's other handlers and completions wait until it
 * returns. So it must be short, and must not wait for a lock that another thread holds while calling Gex. It may reply
 * once if it handles a request, and may not otherwise send, poll or wait. If it throws, the job fails.
 */
@FunctionalInterface
public interface Handler {
    /** Handles one message, which is valid only until this returns. */
    void handle(Message message);
}
