package dev.gex;

/** A job that this JVM has started, and in which it is rank 0. See {@link Gex.Builder#startThreads}. */
public interface Job extends AutoCloseable {
    /** Returns the client of rank 0, which any thread may use. */
    Client client();

    /**
     * Closes that client, and returns when the other ranks have ended. If they only wait, for something that rank 0 will now
     * never do, they are ended after a few seconds. A second call does nothing.
     *
     * @throws GexException if another rank has failed, or had to be ended
     */
    @Override
    void close();
}
