package dev.gex.spi;

/** Takes the frames of one lane from a conduit. */
@FunctionalInterface
public interface FrameSink {
    /**
     * Handles a frame in place, and never throws.
     *
     * @param source the sender's job rank
     * @param frame the frame's native address, aligned to 8 bytes; its bytes must stay unchanged until this returns
     * @param owner an object that keeps the address readable for as long as it is reachable, even after the conduit
     *     has closed, so that a view which a user kept too long cannot fault
     */
    void onFrame(int source, long frame, int length, Object owner);

    /** Says whether a rank's frames are to stay unread for now, which in time leaves it no room to send more. */
    default boolean isPaused(int source) {
        return false;
    }
}
