package dev.gex.internal.collective;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;

/** One member's line to the others of its team. */
final class TeamChannel {
    private final CollectiveTransport post;
    private final Group group;
    private final CollectiveTransport.Address address;
    private final MatchTable mailbox;

    /** Opens a line on which the members know each other by {@code id}. */
    TeamChannel(CollectiveTransport post, Group group, long id) {
        this.post = post;
        this.group = group;
        this.address = new CollectiveTransport.Address(id, group.rank());
        this.mailbox = post.mailbox(address);
    }

    Group group() {
        return group;
    }

    MatchTable mailbox() {
        return mailbox;
    }

    void send(int to, long sequence, int tag, Span bytes, CollectiveTransport.Departures departures) {
        post.send(address, group.jobRankOf(to), to, sequence, tag, bytes, departures);
    }

    void cancel(CollectiveTransport.Departures departures) {
        post.cancel(departures);
    }

    void copySource(CollectiveTransport.Departures departures) {
        post.copySource(departures);
    }

    /** Has the mailbox learn of it if a member that is waited for can never come. See {@link CollectiveTransport#watch}. */
    void watch(int member, long sequence, boolean unlessDestroyed) {
        if (mailbox.watch(member)) {
            post.watch(address, group.jobRankOf(member), member, sequence, unlessDestroyed);
        }
    }

    /** Records that a member has failed, so that no collective can complete. */
    void lose(int failedJobRank) {
        post.lose(address, 0, new AbortCause(failedJobRank, true));
    }

    void close() {
        post.destroy(address);
    }
}
