package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import dev.gex.spi.Protocol;

/**
 * The layout of a datagram, in the machine's byte order: a header, and then a body whose length is a multiple of 8.
 * With {@link #DATA} the body is a fragment, or a run of consecutive ones of a batch. Without, it is further words of {@link #SELECTIVE}.
 */
final class DatagramHeader {
    static final byte CURRENT_VERSION = Protocol.VERSION;

    /** The job's random key (8 bytes). */
    static final int KEY = 0;

    static final int VERSION = 8;
    static final int FLAGS = 9;

    /** The body's length (2), which exposes truncation and separates datagrams that the kernel has joined. */
    static final int LENGTH = 10;

    /** The sender's rank (4). */
    static final int SOURCE = 12;

    /** The first fragment's number (4). It wraps, so numbers are compared only by their difference. */
    static final int SEQUENCE = 16;

    /** The number of the last fragment's transmission (4). A fragment that is sent again gets a new one. */
    static final int SERIAL = 20;

    /** The first fragment that has not arrived (4). */
    static final int ACK = 24;

    /** The newest {@link #SERIAL} that has arrived (4). */
    static final int ECHO = 28;

    /** Bit i says that fragment {@link #ACK} + i has arrived (8). */
    static final int SELECTIVE = 32;

    /** For requests and for replies, the running total of credit that the sender has given back (4 and 4). */
    static final int CREDIT = 40;

    /** The length of the fragment's batch (2). */
    static final int BATCH_LENGTH = 48;

    /** The length of each of the batch's fragments but the last (2). */
    static final int STRIDE = 50;

    /** The first fragment's place in its batch (2). Two bytes of padding follow. */
    static final int INDEX = 52;

    /** The {@link #CREDIT} of the one-sided lane (4). Four bytes of padding follow. */
    static final int ONE_SIDED_CREDIT = 56;

    static final int SIZE = 64;

    /** A flag: the body is a fragment. */
    static final int DATA = 1;

    /** A flag: the fragment is on the reply lane. */
    static final int REPLY = 2;

    /** A flag: answer without delay. */
    static final int URGENT = 4;

    /** A flag: later fragments have arrived than the selective bits can show. */
    static final int PARTIAL = 8;

    /** A flag: the fragment is on the one-sided lane. */
    static final int ONE_SIDED = 16;

    private static final int ALL_FLAGS = DATA | REPLY | URGENT | PARTIAL | ONE_SIDED;

    private DatagramHeader() {}

    /** What {@link #check} found. */
    enum Validity {
        VALID,
        FOREIGN,
        OTHER_VERSION,
        TRUNCATED,
        MALFORMED
    }

    /** Checks all that can be known from a datagram alone, reading none but the {@code available} bytes. */
    static Validity check(long datagram, int available, UdpConfig config) {
        if (available < Long.BYTES || Raw.getLong(datagram + KEY) != config.key()) {
            return Validity.FOREIGN;
        }
        if (available > VERSION && Raw.getByte(datagram + VERSION) != CURRENT_VERSION) {
            return Validity.OTHER_VERSION;
        }
        if (available < SIZE || available - SIZE < length(datagram)) {
            return Validity.TRUNCATED;
        }
        int source = Raw.getInt(datagram + SOURCE);
        boolean sound = source >= 0
                && source < config.size()
                && source != config.rank()
                && (Raw.getByte(datagram + FLAGS) & ~ALL_FLAGS) == 0
                && length(datagram) % Long.BYTES == 0
                && (has(datagram, DATA) ? isFragment(datagram) : length(datagram) < SendWindow.SPAN / Byte.SIZE);
        return sound ? Validity.VALID : Validity.MALFORMED;
    }

    static boolean has(long datagram, int flag) {
        return (Raw.getByte(datagram + FLAGS) & flag) != 0;
    }

    static Lane lane(long datagram) {
        return has(datagram, REPLY) ? Lane.REPLY : has(datagram, ONE_SIDED) ? Lane.ONE_SIDED : Lane.REQUEST;
    }

    static int flagOf(Lane lane) {
        return lane == Lane.REPLY ? REPLY : lane == Lane.ONE_SIDED ? ONE_SIDED : 0;
    }

    static int length(long datagram) {
        return unsigned(datagram + LENGTH);
    }

    /** Returns the number of fragments in a sound datagram with {@link #DATA}. */
    static int fragments(long datagram) {
        int stride = unsigned(datagram + STRIDE);
        return length(datagram) <= stride ? 1 : (length(datagram) + stride - 1) / stride;
    }

    static int unsigned(long field) {
        return Short.toUnsignedInt(Raw.getShort(field));
    }

    private static boolean isFragment(long datagram) {
        int batchLength = unsigned(datagram + BATCH_LENGTH);
        int stride = unsigned(datagram + STRIDE);
        long rest = batchLength - (long) stride * unsigned(datagram + INDEX);
        return batchLength <= FrameBatch.LONGEST
                && (batchLength | stride) % Long.BYTES == 0
                && length(datagram) > 0
                && stride > 0
                && (length(datagram) == rest || (length(datagram) < rest && length(datagram) % stride == 0));
    }
}
