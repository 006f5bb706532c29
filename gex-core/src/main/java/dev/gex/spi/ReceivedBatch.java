package dev.gex.spi;

/** Frames that have arrived together, laid out as a well-formed {@link FrameBatch}. */
public interface ReceivedBatch {
    /** Returns the sender's job rank. */
    int source();

    /** Returns the batch's native address, which only {@link Conduit#retain} may change. */
    long address();

    int length();

    /** Returns an object that keeps the address readable while it is reachable, even after the conduit has closed. */
    Object owner();
}
