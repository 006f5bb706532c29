package dev.gex.internal.join;

import dev.gex.Generation;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.setup.SetupMessage;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The members of one generation of a job, by job rank.
 *
 * @param job tells this job from another that has the same address and secret
 * @param leader the job rank of the coordinator with which the generation begins
 */
record Roster(String job, int generation, int leader, List<Seat> seats) {
    /** A process, where it listens in case it has to take over, and its {@linkplain LocalProcesses#own name}. */
    record Seat(int joinRank, boolean isNew, InetSocketAddress address, long process) {}

    static Roster read(SetupMessage.Reader reader, InetAddress sender) {
        return new Roster(
                reader.text(),
                reader.smallNumber(),
                reader.smallNumber(),
                reader.list(seat ->
                        new Seat(seat.smallNumber(), seat.number() != 0, readAddress(seat, sender), seat.number())));
    }

    /** A process that came to the sender over loopback is on the sender's host, wherever the reader is. */
    static InetSocketAddress readAddress(SetupMessage.Reader reader, InetAddress sender) {
        try {
            InetAddress host = InetAddress.getByAddress(reader.bytes());
            return new InetSocketAddress(host.isLoopbackAddress() ? sender : host, reader.smallNumber());
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
    }

    static SetupMessage writeAddress(SetupMessage message, InetSocketAddress address) {
        return message.add(address.getAddress().getAddress()).add(address.getPort());
    }

    ControlPacket toPacket() {
        byte[] encoded = new SetupMessage()
                .add(job)
                .add(generation)
                .add(leader)
                .add(seats, (message, seat) -> writeAddress(
                                message.add(seat.joinRank).add(seat.isNew ? 1 : 0), seat.address)
                        .add(seat.process))
                .toBytes();
        return ControlPacket.of(ControlKind.ROSTER, ControlPacket.ALL, 0, encoded);
    }

    /** Returns the first packet from one member to another. */
    ControlPacket greeting(ControlKind kind, int from, int to) {
        return ControlPacket.of(kind, from, to, job, author()).inSession(generation);
    }

    /** Tells rosters of one generation apart. A coordinator makes a second if it never hears of its predecessor's. */
    String author() {
        return String.valueOf(seats.get(leader).joinRank);
    }

    /** Returns the job rank that has a join rank, or -1. */
    int rankOf(int joinRank) {
        return seats.stream().map(Seat::joinRank).toList().indexOf(joinRank);
    }

    int size() {
        return seats.size();
    }

    InetSocketAddress addressOf(int rank) {
        return seats.get(rank).address;
    }

    /** Returns the job ranks in the order in which they take over. Elders come first, since a newcomer may lack the roster. */
    IntStream succession() {
        return IntStream.concat(elders().stream(), IntStream.range(0, size()).filter(rank -> seats.get(rank).isNew));
    }

    /** Returns the job ranks that come from the generation before. */
    BitSet elders() {
        BitSet elders = new BitSet();
        IntStream.range(0, size()).filter(rank -> !seats.get(rank).isNew).forEach(elders::set);
        return elders;
    }

    Generation toGeneration() {
        return new Generation(
                generation,
                seats.stream().map(Seat::joinRank).toList(),
                IntStream.range(0, size())
                        .filter(rank -> seats.get(rank).isNew)
                        .boxed()
                        .toList());
    }
}
