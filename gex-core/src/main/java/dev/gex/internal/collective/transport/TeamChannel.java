package dev.gex.internal.collective.transport;

import static dev.gex.internal.collective.transport.CollectiveTransport.ROLL_CALL;
import static dev.gex.internal.collective.transport.CollectiveTransport.WATCH;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import java.util.Objects;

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

    /** Returns the channel of the team's shrinks and agreements, since survivors stop at different points of this one. */
    public TeamChannel forAgreements() {
        return new TeamChannel(transport, group, ~address.team());
    }

    public Group group() {
        return group;
    }

    public MatchTable matchTable() {
        return matchTable;
    }

    public void send(int to, long sequence, int tag, Span bytes, SendGroup sends) {
        transport.send(address, group.jobRankOf(to), to, sequence, tag, bytes, sends);
    }

    /** Makes a group for messages that may read from {@code source}, which is a user's memory. */
    public SendGroup newSends(Span source) {
        return new SendGroup(transport.router, source);
    }

    /**
     * Asks a rank that collective number {@code sequence} waits for to report if it aborts. A shrink that knows that
     * the rank once joined the team passes {@code unlessDestroyed}, and then also hears if it has destroyed the team.
     */
    public void watch(int rank, long sequence, boolean unlessDestroyed) {
        if (matchTable.watch(rank)) {
            transport.signal(
                    WATCH, address, group.jobRankOf(rank), rank, sequence, unlessDestroyed ? 1 : 0, Span.EMPTY);
        }
    }

    /** Records that a member has failed, so that no collective can complete. */
    public void abortAll(int failedJobRank) {
        transport.abortFrom(address, 0, new AbortCause(failedJobRank, true));
    }

    /** Asks a member how far it has got. The answer shows in {@link MatchTable#hasCome}. */
    public void rollCall(int rank) {
        transport.signal(ROLL_CALL, address, group.jobRankOf(rank), rank, 0, 0, Span.EMPTY);
    }

    /** Aborts the collectives from {@code sequence} on, and tells every member, since only this one knows the cause. */
    public void abortEverywhere(long sequence, AbortCause cause) {
        transport.abortFrom(address, sequence, cause);
        for (int rank = 0; rank < group.size(); rank++) {
            if (rank != group.rank()) {
                transport.notify(address, matchTable, rank, group.jobRankOf(rank));
            }
        }
    }

    /** Extends what has broken the team to all of its collectives. */
    public void abortAll() {
        transport.abortFrom(address, 0, Objects.requireNonNull(matchTable.abortCauseOf(matchTable.abortedFrom())));
    }

    /** Closes the channel of a broken team. Its table stays, to drop late messages and to tell those who still wait. */
    public void abandon(int ownJobRank) {
        matchTable.discardAborted();
        TeamChannel agreements = forAgreements();
        transport.abortFrom(agreements.address, agreements.matchTable.started(), new AbortCause(ownJobRank, false));
    }

    public void close() {
        transport.destroy(address);
    }
}
