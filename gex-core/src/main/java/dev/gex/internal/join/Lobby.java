package dev.gex.internal.join;

import static dev.gex.internal.membership.ControlPacket.ALL;

import dev.gex.internal.join.Roster.Seat;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.setup.Absentees;
import dev.gex.internal.setup.SetupMessage;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The processes that wait for a job to begin, or to be admitted to one. Used under the monitor of the {@link Station}. */
final class Lobby {
    private final SortedMap<Integer, Waiter> waiters = new TreeMap<>();

    record Waiter(Seat seat, Link connection) {}

    /** Adds the sender of a {@code JOIN}. An earlier process with its rank may have vanished unnoticed, and so makes way. */
    void add(Link from, ControlPacket join) {
        SetupMessage.Reader reader = join.reader();
        InetSocketAddress address = new InetSocketAddress(from.remoteHost(), reader.smallNumber());
        Waiter before =
                waiters.put(join.rank(), new Waiter(new Seat(join.rank(), true, address, reader.number()), from));
        if (before != null) {
            before.connection.refuse("another process has joined with GEX_JOIN_RANK=" + join.rank());
        }
    }

    boolean has(int joinRank) {
        return waiters.containsKey(joinRank);
    }

    /** Says whether the process of a former member waits here for the same rank. */
    boolean holds(Seat former) {
        Waiter waiter = waiters.get(former.joinRank());
        return waiter != null && waiter.seat.process() == former.process();
    }

    void remove(Link connection) {
        waiters.values().removeIf(waiter -> waiter.connection == connection);
    }

    Collection<Waiter> waiters() {
        return waiters.values();
    }

    /** Lets go of all waiters, with these last words. Given none, they try the job's address again. */
    void dismiss(ControlPacket... words) {
        for (Waiter waiter : waiters.values()) {
            List.of(words).forEach(waiter.connection::send);
            waiter.connection.finish();
        }
        waiters.clear();
    }

    /** Fails a job of {@code size} ranks that has not begun, because the time of one of them is up. */
    void giveUp(int size, ControlPacket request) {
        List<Integer> absent =
                IntStream.range(0, size).filter(rank -> !has(rank)).boxed().toList();
        dismiss(ControlPacket.of(
                ControlKind.ABORT,
                ALL,
                0,
                "%s never came in the %s for which rank %d waited (GEX_JOIN_TIMEOUT)"
                        .formatted(Absentees.describe(absent), request.text(0), request.rank())));
    }
}
