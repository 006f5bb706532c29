package dev.gex.conduit.udp;

import dev.gex.spi.FrameBatch;
import dev.gex.spi.Landing;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.PairKeys;
import dev.gex.spi.ReceivedBatch;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Runs the {@link ReliableTransport} on a socket. */
final class UdpConduit implements NetworkConduit {
    private static final int READS_PER_POLL = 64;
    private static final int BYTES_PER_POLL = 128 << 10;

    /** A socket that was empty this recently is unlikely to hold a second message. */
    private static final long RECENTLY_EMPTY_NANOS = 3_000;

    /**
     * A sender that has not read its socket for this long does so, although it is not polling. Its peers then need not
     * probe it, and its buffers come back while they are still in the cache.
     */
    private static final long MAX_READ_INTERVAL = 40_000;

    private final long origin = System.nanoTime();
    private final UdpSocket socket;
    private final PeerAddress self;
    private final ReliableTransport transport;

    private byte[][] addresses = {};
    private @Nullable DirectReceiver direct;
    private long readAt;
    private long emptyAt;

    /** What a sender's reads of the socket have found, which the next poll reports as its work. */
    private int unreported;

    private int claimedRank;
    private Lane claimedLane = Lane.REQUEST;
    private boolean closed;

    /** Makes a conduit that encrypts if it has keys. {@code faults} may put something in the way of its datagrams. */
    UdpConduit(
            UdpConfig config,
            PlainSocket bound,
            UnaryOperator<DatagramOutput> faults,
            PeerAddress self,
            Optional<PairKeys> keys) {
        IntFunction<PeerAddress> peers = rank -> PeerAddress.decode(rank, addresses[rank]);
        IntFunction<PathLimits> paths = rank -> self.pathTo(peers.apply(rank));
        this.socket = keys.isEmpty()
                ? bound
                : new EncryptedSocket(
                        config,
                        bound,
                        new DatagramCipher(config.rank(), DatagramCipher.EPOCH_BITS, rank -> keys.get()
                                .sharedWith(peers.apply(rank).publicKey())),
                        rank -> paths.apply(rank).stride());
        this.self = self;
        transport = new ReliableTransport(config, faults.apply(socket), paths);
    }

    @Override
    public byte[] address() {
        return self.encode();
    }

    @Override
    public void connect(List<byte[]> all) {
        byte[][] table = all.toArray(byte[][]::new);
        for (int rank = 0; rank < table.length; rank++) {
            self.requireReachable(rank, PeerAddress.decode(rank, table[rank]));
        }
        addresses = table;
        socket.connect(
                table.length, rank -> PeerAddress.decode(rank, table[rank]).socket());
    }

    @Override
    public boolean isEncrypted() {
        return socket instanceof EncryptedSocket;
    }

    @Override
    public long claim(int rank, Lane lane, int length) {
        if (!transport.hasRoom(rank, lane)) {
            transport.stall(rank, lane, now());
            return FULL;
        }
        claimedRank = rank;
        claimedLane = lane;
        return transport.frame();
    }

    @Override
    public void commit(int length) {
        if (!transport.tryAppend(claimedRank, claimedLane, length)) {
            long now = now();
            transport.commit(claimedRank, claimedLane, length, now);
            readIfDue(now);
        }
    }

    /** The system cannot send from an array, but the cipher can read one. */
    @Override
    public boolean commitLent(int head, @Nullable Object base, long offset, int length) {
        if (head > DatagramOutput.MAX_HEAD - FrameBatch.PREFIX
                || (head | length) % Long.BYTES != 0
                || (base != null && socket instanceof NativeSocket)) {
            return false;
        }
        long now = now();
        transport.commitLent(claimedRank, claimedLane, head, base, offset, length, now);
        readIfDue(now);
        return true;
    }

    @Override
    public void endLoans() {
        if (transport.loans() > 2) {
            // Each acknowledgement that is waiting saves a copy that takes many times as long as the read.
            unreported += read(now());
        }
        transport.endLoans();
    }

    @Override
    public void landWith(Landing landing) {
        direct = socket instanceof NativeSocket plain ? new DirectReceiver(plain, transport, landing) : null;
    }

    @Override
    public void abandon() {
        // A claim reserves nothing but the staging buffer, which the next claim reuses.
    }

    @Override
    public int receive() {
        int news = unreported + read(now());
        unreported = 0;
        return news;
    }

    @Override
    public @Nullable ReceivedBatch take(Lane lane) {
        return transport.take(lane);
    }

    @Override
    public void release(ReceivedBatch batch) {
        transport.handled((Batch) batch);
    }

    @Override
    public int flush(boolean all) {
        return transport.advance(now(), all) ? 1 : 0;
    }

    @Override
    public boolean isFlushed() {
        return transport.isFlushed();
    }

    @Override
    public boolean isFlushed(int rank) {
        return transport.isFlushed(rank);
    }

    @Override
    public long prepareToWait() {
        return unreported > 0 ? 0 : Math.max(0, transport.nextDue() - now());
    }

    @Override
    public void await(long nanos) {
        socket.await(nanos);
    }

    @Override
    public void wake() {
        socket.wake();
    }

    @Override
    public void forget(int rank) {
        transport.forget(rank);
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            socket.close();
        }
    }

    private void readIfDue(long now) {
        if (now - readAt > MAX_READ_INTERVAL) {
            unreported += read(now);
        }
    }

    /** Returns how many reads brought news. */
    private int read(long now) {
        readAt = now;
        int news = 0;
        for (int reads = 0, bytes = 0; reads < READS_PER_POLL && bytes < BYTES_PER_POLL; reads++) {
            int length = direct == null ? socket.receive(transport.arrivals.buffer()) : direct.receive();
            if (length == UdpSocket.NOTHING) {
                emptyAt = now;
                break;
            }
            bytes += length;
            if (transport.receive(length, now)) {
                news++;
            }
            if (now - emptyAt < RECENTLY_EMPTY_NANOS && transport.hasReady()) {
                break;
            }
        }
        return news;
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
