package dev.gex.internal.port;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Peers;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What a port has pending with one member.
 *
 * <p>While the backlog is not empty, an answer is on its way or a deferred task is due, and each answer defers one. So
 * any poll moves the backlog on, and {@code Team.quiesce} cannot return before it has gone.
 */
public final class Route {
    private final Port port;
    private final int rank;
    private final int jobRank;
    private final Peers peers;
    private final Ledger ledger = new Ledger(this);
    private final Map<Long, Exchange> exchanges = new ConcurrentHashMap<>();
    private final Queue<Exchange> backlog = new ConcurrentLinkedQueue<>();
    private final AtomicLong unanswered = new AtomicLong();
    private final AtomicBoolean pumping = new AtomicBoolean();
    private final AtomicBoolean deferred = new AtomicBoolean();
    private final AtomicLong serials = new AtomicLong();

    Route(Port port, int rank, int jobRank, Peers peers) {
        this.port = port;
        this.rank = rank;
        this.jobRank = jobRank;
        this.peers = peers;
    }

    /** Returns the member's rank in the team. */
    public int rank() {
        return rank;
    }

    /** Returns the member's rank in {@link #peers}. */
    public int jobRank() {
        return jobRank;
    }

    /** Returns a set that holds the member's end of the port. */
    public Peers peers() {
        return peers;
    }

    /** Returns the operations that a fence waits for. */
    public Ledger ledger() {
        return ledger;
    }

    /** Throws, as the core does, if this thread may not communicate now or the member has failed. */
    public void admit() {
        peers.rma().put(jobRank, 0, Port.nothing(), 0, 0);
    }

    /** Starts an exchange without waiting, and returns its event. */
    public Event start(Exchange exchange) {
        enrol(exchange);
        backlog.add(exchange);
        pump();
        return exchange.whole;
    }

    /** Starts an exchange once {@code before} is complete, and returns the event of both. */
    public Event startAfter(Event before, Exchange exchange) {
        enrol(exchange);
        before.onCompletion(cause -> {
            if (cause == null) {
                backlog.add(exchange);
                wake();
            } else {
                exchange.fail(cause);
            }
        });
        return exchange.whole;
    }

    Client client() {
        return port.client();
    }

    /** An id also names its route, so that an answer finds it. */
    long nextId() {
        return serials.incrementAndGet() * port.size() + rank;
    }

    void expect(int answers) {
        unanswered.addAndGet(answers);
    }

    /** Takes an answer, in a handler. */
    void answered(long id, long value) {
        unanswered.decrementAndGet();
        Exchange exchange = exchanges.get(id);
        if (exchange != null) {
            exchange.answered(value);
        }
        if (!backlog.isEmpty()) {
            wake();
        }
    }

    /** Sends as much of the backlog as can go without waiting. */
    void pump() {
        if (backlog.isEmpty()) {
            return;
        }
        boolean mine = pumping.compareAndSet(false, true);
        try {
            if (mine) {
                drain();
            }
        } finally {
            if (mine) {
                pumping.set(false);
            }
            // The thread that is pumping makes this same test when it has done.
            if (!backlog.isEmpty() && unanswered.get() == 0) {
                wake();
            }
        }
    }

    void fail(GexException cause) {
        backlog.clear();
        exchanges.values().forEach(exchange -> exchange.fail(cause));
    }

    private void enrol(Exchange exchange) {
        exchanges.put(exchange.id, exchange);
        exchange.whole.onCompletion(cause -> exchanges.remove(exchange.id));
        if (exchange.isFenced()) {
            ledger.add(exchange.whole);
        }
    }

    private void drain() {
        for (Exchange head = backlog.peek(); head != null; head = backlog.peek()) {
            GexException failure = null;
            try {
                if (!head.advance()) {
                    return;
                }
            } catch (RuntimeException e) {
                failure = e instanceof GexException known ? known : new GexException(String.valueOf(e.getMessage()), e);
            }
            backlog.remove(head);
            head.sent.end(failure);
            head.whole.end(failure);
        }
    }

    private void wake() {
        if (deferred.compareAndSet(false, true)) {
            port.client().defer(() -> {
                deferred.set(false);
                pump();
            });
        }
    }
}
