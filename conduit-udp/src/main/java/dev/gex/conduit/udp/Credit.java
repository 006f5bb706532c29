package dev.gex.conduit.udp;

/**
 * Flow control for one peer and lane, in both directions. A sender spends credit on each batch, and the receiver gives
 * it back once the batch is handled. So whatever arrives can be stored and acknowledged, polled or not, and a full lane
 * never holds up another. The totals wrap.
 */
final class Credit {
    /** A frame that is claimed with the last of the credit can still seal the open batch and one more. */
    private static final int OVERDRAFT = 2 * Batch.chargeFor(Batch.MAX_CAPACITY);

    private final int window;
    private int spent;
    private int refunded;
    private int stored;
    private int freed;
    private int announced;

    Credit(int origin, int window) {
        this.window = window;
        spent = origin;
        refunded = origin;
        freed = origin;
        announced = origin;
    }

    boolean isAvailable() {
        return spent - refunded < window;
    }

    void spend(int batchLength) {
        spent += Batch.chargeFor(batchLength);
    }

    /** Says whether the peer gives back no more than was spent. */
    boolean isPlausible(int total) {
        return total - spent <= 0;
    }

    /** Takes the peer's total of credit given back, and says whether it is news. */
    boolean refund(int total) {
        boolean news = total - refunded > 0;
        if (news) {
            refunded = total;
        }
        return news;
    }

    /** Counts an arriving batch, unless the peer cannot have had credit for it. */
    boolean tryStore(int batchLength) {
        int charge = Batch.chargeFor(batchLength);
        if (stored + charge > window + OVERDRAFT) {
            return false;
        }
        stored += charge;
        return true;
    }

    /** Counts a batch as handled, and says whether the peer should hear of it without waiting for other traffic. */
    boolean free(int batchLength) {
        int charge = Batch.chargeFor(batchLength);
        stored -= charge;
        freed += charge;
        return freed - announced > window / 4;
    }

    /** Returns the total to tell the peer. */
    int announce() {
        announced = freed;
        return freed;
    }
}
