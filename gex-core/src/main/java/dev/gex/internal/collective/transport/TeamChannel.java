package dev.gex.internal.collective.transport;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;

/** One rank's means of sending to the other ranks of its team, and receiving from them. */
public final class TeamChannel {
    private final CollectiveTransport transport;
    private final Group group;
    private final CollectiveTransport.Address address;
    private final MatchTable matchTable;

    /** Opens a channel that all ranks identify by {@code id}. */
    public TeamChannel(CollectiveTransport transport, Group group, long id) {
        this.transport = transport;
        this.group = group;
        this.address = new CollectiveTransport.Address(id, group.rank());
        this.matchTable = transport.matchTable(address);
    }

    public Group group() {
        return group;
    }

    public MatchTable matchTable() {
        return matchTable;
    }

    public void send(int to, long sequence, int tag, Span bytes, CollectiveTransport.SendCounter sends) {
        transport.send(address, group.jobRankOf(to), to, sequence, tag, bytes, sends);
    }

    public void cancel(CollectiveTransport.SendCounter sends) {
        transport.cancel(sends);
    }

    public void copySource(CollectiveTransport.SendCounter sends) {
        transport.copySource(sends);
    }

    /** Asks an awaited rank to report if it can never take part. See {@link CollectiveTransport#watch}. */
    public void watch(int rank, long sequence, boolean unlessDestroyed) {
        if (matchTable.watch(rank)) {
            transport.watch(address, group.jobRankOf(rank), rank, sequence, unlessDestroyed);
        }
    }

    /** Records that a member has failed, so that no collective can complete. */
    public void abortAll(int failedJobRank) {
        transport.abortFrom(address, 0, new AbortCause(failedJobRank, true));
    }

    public void close() {
        transport.destroy(address);
    }
}
