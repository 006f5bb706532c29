package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One rank's links. It has no clock, thread or socket: it is handed the time, in nanoseconds from any start at or above
 * zero, and the datagrams that arrive.
 */
final class ReliableTransport {
    /** A silent link is checked about this many times in each time-out, so that a cut is found with nothing to send. */
    private static final int SWEEPS_PER_TIMEOUT = 8;

    final UdpConfig config;
    final DatagramOutput output;
    final BatchPool buffers = new BatchPool();

    /** Where a datagram goes before {@link #receive}. */
    final StagingBuffer arrivals = new StagingBuffer(buffers);

    /** Room for the body of an acknowledgement. */
    final Batch scratch = buffers.take(SendWindow.SPAN / Byte.SIZE);

    private final StagingBuffer claims = new StagingBuffer(buffers);
    private final IntFunction<PathLimits> paths;
    private final @Nullable UdpLink[] links;
    private final BitSet forgotten = new BitSet();
    private final ArrayDeque<Batch> requests = new ArrayDeque<>();
    private final ArrayDeque<Batch> replies = new ArrayDeque<>();
    private final ArrayDeque<Batch> oneSided = new ArrayDeque<>();

    /** The batches that have had a loan since {@link #endLoans}. Those that have arrived have none any more. */
    private final ArrayDeque<Batch> lent = new ArrayDeque<>();

    /** Every link that has a deadline, and so every link that is not flushed. */
    private final List<UdpLink> scheduled = new ArrayList<>();

    /** No later than the earliest of their deadlines. */
    private long deadline = UdpLink.NEVER;

    private long sweptAt;

    ReliableTransport(UdpConfig config, DatagramOutput output, IntFunction<PathLimits> paths) {
        this.config = config;
        this.output = output;
        this.paths = paths;
        links = new UdpLink[config.size()];
    }

    /** Returns where to write the next frame. It stays the same until that frame is committed. */
    long frame() {
        return FrameBatch.next(claims.address(), 0);
    }

    /** Says whether a frame may be committed. If not, the caller follows with {@link #stall}. */
    boolean hasRoom(int rank, Lane lane) {
        UdpLink link = link(rank);
        return link != null && link.hasCredit(lane);
    }

    void stall(int rank, Lane lane, long now) {
        UdpLink link = links[rank];
        if (link != null) {
            link.stall(lane, now);
            schedule(link);
        }
    }

    /** Does {@link #commit} if that needs no clock, as for most frames of a flood. */
    boolean tryAppend(int rank, Lane lane, int length) {
        UdpLink link = links[rank];
        return link != null && link.tryAppend(lane, frame(), length);
    }

    /** Sends the frame at {@link #frame}, which {@link #tryAppend} has declined. */
    void commit(int rank, Lane lane, int length, long now) {
        UdpLink link = links[rank];
        if (link != null) {
            link.begin(lane, claims, length, now);
            schedule(link);
        }
    }

    /** Sends the head at {@link #frame} and a long rest, as {@link Conduit#commitLent} does. */
    void commitLent(int rank, Lane lane, int head, @Nullable Object base, long offset, int length, long now) {
        UdpLink link = links[rank];
        if (link != null) {
            Batch batch = claims.extract(claims.address(), FrameBatch.add(claims.address(), 0, head + length));
            batch.lentFrom = FrameBatch.PREFIX + head;
            batch.loanBase = base;
            batch.loanOffset = offset;
            lent.add(batch);
            link.send(lane, batch, now);
            schedule(link);
        }
    }

    /** Returns how many batches have had a loan since {@link #endLoans}. */
    int loans() {
        return lent.size();
    }

    void endLoans() {
        while (!lent.isEmpty()) {
            lent.remove().endLoan(true);
        }
    }

    /** Says whether so many bytes, of which only the first need be here, are one sound datagram with a whole new batch. */
    boolean isNewBatch(long datagram, int length) {
        if (DatagramHeader.check(datagram, length, config) != DatagramHeader.Validity.VALID) {
            return false;
        }
        UdpLink link = links[Raw.getInt(datagram + DatagramHeader.SOURCE)];
        return link != null
                && DatagramHeader.has(datagram, DatagramHeader.DATA)
                && DatagramHeader.SIZE + DatagramHeader.length(datagram) == length
                && DatagramHeader.unsigned(datagram + DatagramHeader.BATCH_LENGTH) == DatagramHeader.length(datagram)
                && link.isNew(datagram);
    }

    /** Takes in the datagrams that lie end to end in {@link #arrivals}, and says whether they held any news. */
    boolean receive(int length, long now) {
        long datagram = arrivals.address();
        long end = datagram + length;
        boolean news = false;
        do {
            DatagramHeader.Validity verdict = DatagramHeader.check(datagram, (int) (end - datagram), config);
            config.counters().of(verdict).increment();
            if (verdict != DatagramHeader.Validity.VALID) {
                break;
            }
            UdpLink link = link(Raw.getInt(datagram + DatagramHeader.SOURCE));
            if (link == null) {
                config.counters().stale.increment();
            } else {
                news |= link.receive(datagram, now);
                schedule(link);
            }
            datagram += DatagramHeader.SIZE + DatagramHeader.length(datagram);
        } while (datagram < end);
        return news;
    }

    /** Says whether any batch waits to be taken. */
    boolean hasReady() {
        return !replies.isEmpty() || !requests.isEmpty() || !oneSided.isEmpty();
    }

    /** Returns a batch that has arrived whole, which is the caller's until {@link #handled}. */
    @Nullable
    Batch take(Lane lane) {
        return queue(lane).pollFirst();
    }

    void handled(Batch batch) {
        UdpLink link = links[batch.source];
        if (link != null) {
            link.free(batch);
            schedule(link);
        }
        buffers.release(batch);
    }

    /** Sends whatever is due, or with {@code all} every held frame too, and says whether any is still held. */
    boolean advance(long now, boolean all) {
        if (now - sweptAt > config.timeoutNanos() / SWEEPS_PER_TIMEOUT) {
            sweep(now);
        }
        if (now < deadline) {
            return false;
        }
        boolean holding = false;
        deadline = UdpLink.NEVER;
        for (int i = scheduled.size() - 1; i >= 0; i--) {
            UdpLink link = scheduled.get(i);
            if (links[link.rank] == link) {
                link.advance(now, all);
            }
            if (links[link.rank] == link && link.deadline() != UdpLink.NEVER) {
                deadline = Math.min(deadline, link.deadline());
                holding |= link.isHolding();
            } else {
                link.scheduled = false;
                scheduled.set(i, scheduled.get(scheduled.size() - 1));
                scheduled.remove(scheduled.size() - 1);
            }
        }
        return holding;
    }

    boolean isFlushed() {
        return scheduled.stream().allMatch(link -> link.isFlushed() || links[link.rank] != link);
    }

    boolean isFlushed(int rank) {
        UdpLink link = links[rank];
        return link == null || link.isFlushed();
    }

    /** Returns a time no later than the next at which {@link #advance} has something to do. */
    long nextDue() {
        return Math.min(deadline, sweptAt + config.timeoutNanos() / SWEEPS_PER_TIMEOUT + 1);
    }

    /** Drops a rank's link for good. The buffers that it held are not used again. */
    void forget(int rank) {
        forgotten.set(rank);
        links[rank] = null;
    }

    /** Called by a link that has a batch to deliver. */
    void ready(Batch batch) {
        queue(batch.lane).addLast(batch);
    }

    /** Called by a link that gives up. */
    void fail(int rank, String reason) {
        config.failures().peerUnreachable(rank, reason);
        forget(rank);
    }

    private ArrayDeque<Batch> queue(Lane lane) {
        return lane == Lane.REQUEST ? requests : lane == Lane.REPLY ? replies : oneSided;
    }

    private @Nullable UdpLink link(int rank) {
        if (links[rank] == null && !forgotten.get(rank)) {
            links[rank] = new UdpLink(this, rank, paths.apply(rank));
        }
        return links[rank];
    }

    private void schedule(UdpLink link) {
        deadline = Math.min(deadline, link.deadline());
        if (!link.scheduled) {
            link.scheduled = true;
            scheduled.add(link);
        }
    }

    private void sweep(long now) {
        sweptAt = now;
        for (UdpLink link : links) {
            if (link != null) {
                link.checkAlive(now);
                schedule(link);
            }
        }
    }
}
