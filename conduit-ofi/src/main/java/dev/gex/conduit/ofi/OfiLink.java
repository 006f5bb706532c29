package dev.gex.conduit.ofi;

import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import org.jspecify.annotations.Nullable;

/** What a rank keeps for a peer that it has talked to. Counts wrap, so only their differences mean anything. */
final class OfiLink {
    final int rank;
    final long address;
    final Flow requests = new Flow(this, Lane.REQUEST);
    final Flow replies = new Flow(this, Lane.REPLY);
    final Flow oneSided = new Flow(this, Lane.ONE_SIDED);

    /** The slots that puts, gets and atomics hold, by {@linkplain OneSided.SlotSize size}. */
    final int[] operations = new int[OneSided.SlotSize.values().length];

    // Packets with frames.
    int sent;
    int confirmed;
    int received;
    int receivedAndReported;

    /** The flags that the next packet is to carry. */
    int flagsDue;

    boolean headerDue;
    boolean inBacklog;
    boolean probing;
    boolean dead;

    /** Whether the provider has turned an operation away since the peer was last heard, as it does while connecting. */
    boolean postRefused;

    // When the peer was last told to keep awake, and the bytes put to it since.
    long keepAwakeSentAt = System.nanoTime();
    long bytesSinceKeepAwake;

    // Whether the peer was heard since the last check. If not, how long it has been idle, and then how long overdue.
    boolean heard;
    long idleNanos;
    long silentNanos;

    /** One lane, in both directions. */
    static final class Flow {
        final OfiLink link;
        final Lane lane;
        final FrameBatch.Pacer pacer = new FrameBatch.Pacer();

        /** The packet that has frames and has not been sent. */
        OfiSender.@Nullable OutgoingPacket open;

        int slots;

        /** Whether a claim has found that the open packet could not go. */
        boolean turnedAway;

        /**
         * Whether frames have arrived since the last send. If so, the next send is part of an
         * exchange and not of a burst.
         */
        boolean receivedSinceLastSend;

        // The cost of what this rank has sent, and of the part that the peer has handled.
        int creditSpent;
        int creditReturned;

        // The cost of what this rank has handled, and of the part that it has told the peer about.
        int creditFreed;
        int creditAnnounced;

        Flow(OfiLink link, Lane lane) {
            this.link = link;
            this.lane = lane;
        }
    }

    OfiLink(int rank, long address) {
        this.rank = rank;
        this.address = address;
    }

    Flow flow(Lane lane) {
        return lane == Lane.REQUEST ? requests : lane == Lane.REPLY ? replies : oneSided;
    }

    /** Takes the counts from a packet's header. */
    void applyHeader(int packetsReceived, int requestsHandled, int repliesHandled, int oneSidedHandled) {
        // If a peer answers but never gets the rest, a broken connection has lost it, and a wait would never end.
        if (packetsReceived == sent || packetsReceived - confirmed > 0) {
            confirmed = packetsReceived;
            heard = true;
        }
        requests.creditReturned += Math.max(0, requestsHandled - requests.creditReturned);
        replies.creditReturned += Math.max(0, repliesHandled - replies.creditReturned);
        oneSided.creditReturned += Math.max(0, oneSidedHandled - oneSided.creditReturned);
    }

    /** Says whether every frame is known to be with the peer. */
    boolean isFlushed() {
        return dead || (confirmed == sent && requests.open == null && replies.open == null && oneSided.open == null);
    }

    /** Says whether this rank is waiting for anything from the peer. */
    boolean isAwaitingPeer() {
        boolean owed = postRefused
                || confirmed != sent
                || requests.creditSpent != requests.creditReturned
                || replies.creditSpent != replies.creditReturned
                || oneSided.creditSpent != oneSided.creditReturned;
        for (int count : operations) {
            owed |= count > 0;
        }
        return owed;
    }
}
