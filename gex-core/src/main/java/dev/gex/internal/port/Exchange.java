package dev.gex.internal.port;

import static dev.gex.ActiveMessages.high;
import static dev.gex.ActiveMessages.low;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;

/**
 * One operation made of requests, each of which the target answers through {@link Port#serve}. It sends what the queue
 * takes, and waits in its route's backlog for the rest.
 */
public abstract class Exchange {
    /** The index of the first argument that is the handler's own. Those before it name the exchange. */
    public static final int FIRST_ARG = 2;

    protected final Route route;

    final long id;
    final Countdown sent;
    final Countdown whole;

    private volatile long answer;

    protected Exchange(Route route) {
        this.route = route;
        this.id = route.nextId();
        this.sent = new Countdown(route);
        this.whole = new Countdown(route, sent);
    }

    /** Returns the event of the last answer. Its leaf for local completion is that of the last request. */
    public final Event event() {
        return whole;
    }

    /** Returns what the target answered last, or 0. */
    public final long answer() {
        return answer;
    }

    /** Sends what it can without waiting, and says whether that was all. One thread at a time calls it. */
    protected abstract boolean advance();

    /** Says whether fences wait for this exchange. If it fails, they all fail from then on. */
    protected boolean isFenced() {
        return true;
    }

    /** Sends a request with a payload and up to seven numbers, unless that would have to wait. */
    protected final boolean trySend(int handler, Memory memory, long offset, long nbytes, long... numbers) {
        int[] args = new int[FIRST_ARG + 2 * numbers.length];
        args[0] = low(id);
        args[1] = high(id);
        for (int i = 0; i < numbers.length; i++) {
            args[FIRST_ARG + 2 * i] = low(numbers[i]);
            args[FIRST_ARG + 2 * i + 1] = high(numbers[i]);
        }
        // Counted first, because another thread may handle the answer before the send returns.
        whole.add();
        route.expect(1);
        if (route.peers().am().tryRequestMedium(route.jobRank(), handler, memory, offset, nbytes, args)) {
            return true;
        }
        route.expect(-1);
        whole.end(null);
        return false;
    }

    /** Ends the exchange with a failure. */
    public final void fail(GexException cause) {
        sent.end(cause);
        whole.end(cause);
    }

    final void answered(long value) {
        answer = value;
        whole.end(null);
    }
}
