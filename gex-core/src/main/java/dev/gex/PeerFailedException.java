package dev.gex;

/** An operation cannot complete because a rank that it depends on has died or cannot be reached. */
public final class PeerFailedException extends GexException {
    private static final long serialVersionUID = 1;

    private final int rank;

    /** Makes an exception about the job rank {@code rank}. */
    public PeerFailedException(int rank, String message) {
        super(message);
        this.rank = rank;
    }

    /** Returns the failed rank, numbered as in the world team. */
    public int rank() {
        return rank;
    }
}
