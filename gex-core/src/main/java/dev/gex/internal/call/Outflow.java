package dev.gex.internal.call;

import dev.gex.internal.wire.DepthLedger;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/** This rank's calls of one function at one target, and the credit for them. The router's lock guards it. */
final class Outflow {
    final CallTable table;
    final int member;
    final int rank;
    final long key;

    /** The calls that wait for credit, deepest first and then oldest first. */
    final TreeSet<OutgoingCall> backlog = new TreeSet<>((one, other) -> one.depth() == other.depth()
            ? Long.compare(one.serial, other.serial)
            : Long.compare(other.depth(), one.depth()));

    /** The calls that have been sent, and whose credit has not come back. */
    final DepthLedger spent = new DepthLedger();

    /** The calls that wait for credit and were made outside any function, or by the stages of such calls. */
    final DepthLedger account = new DepthLedger();

    /** Who is to hear that a one-way call has failed, by fingerprint. */
    final Map<Long, CallSite> senders = new HashMap<>();

    CallSite lastSite;
    int nextSequence;

    private final long window;

    Outflow(CallSite site, int member, int rank, long key) {
        this.table = site.table;
        this.member = member;
        this.rank = rank;
        this.key = key;
        this.window = table.windowAt(member);
        this.lastSite = site;
        senders.put(site.signature.fingerprint(true), site);
    }

    void remember(CallSite site) {
        if (site != lastSite) {
            lastSite = site;
            senders.put(site.signature.fingerprint(true), site);
        }
    }

    boolean isFor(Signature function) {
        return lastSite.signature.nameHash == function.nameHash;
    }

    /** Any room is enough for a call of any size. Shallower calls can fill the window, but not a deeper one's reserve. */
    boolean hasCredit(long depth) {
        return spent.total() < window || !spent.reaches(depth, CallLimits.reserveOf(window));
    }
}
