package dev.gex.internal.join;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One message on the join channel: its kind (1 byte), a rank (4), a number (8), and parts that each follow their length (4). */
@SuppressWarnings("EnumOrdinal") // The greeting carries a version.
record JoinMessage(Kind kind, int rank, long number, List<byte[]> parts) {
    private static final int FIXED = 1 + Integer.BYTES + Long.BYTES;
    private static final List<Kind> KINDS = List.of(Kind.values());

    enum Kind {
        /** To the coordinator: a rank, the job's size, and the port at which the rank would take over. */
        JOIN,
        /** To the rank that is to take over. */
        REJOIN,
        WELCOME,
        /** The reason why a rank may not join. */
        REFUSED,
        /** A rank's time for joining is up. */
        GIVE_UP,
        /** All have joined. The parts are their addresses. */
        START,
        /** A rank's bytes, or from the coordinator those of all ranks, {@linkplain dev.gex.spi.PackedEntries packed}. */
        GATHER,
        /** The number of fences that a rank has reached, or from the coordinator that all have. */
        FENCE,
        /** A rank has failed, and why. */
        FAILED,
        /** The sender's conduit has given up its link to a rank, and why. */
        UNREACHABLE,
        /** A rank has called {@code exit} with this status. */
        EXIT,
        /** The job has failed, and why. */
        ABORT,
        /** The sender leaves in good order. */
        BYE,
        PING,
        PONG
    }

    static JoinMessage of(Kind kind, int rank, long number) {
        return new JoinMessage(kind, rank, number, List.of());
    }

    static JoinMessage of(Kind kind, int rank, String text) {
        return new JoinMessage(kind, rank, 0, List.of(text.getBytes(UTF_8)));
    }

    static JoinMessage decode(ByteBuffer bytes) throws ProtocolException {
        int kind = bytes.remaining() < FIXED ? -1 : bytes.get();
        if (kind < 0 || kind >= KINDS.size()) {
            throw new ProtocolException("it sent a message of no known kind");
        }
        int rank = bytes.getInt();
        long number = bytes.getLong();
        List<byte[]> parts = new ArrayList<>();
        while (bytes.hasRemaining()) {
            int length = bytes.remaining() < Integer.BYTES ? -1 : bytes.getInt();
            if (length < 0 || length > bytes.remaining()) {
                throw new ProtocolException("it sent a message that is cut short");
            }
            byte[] part = new byte[length];
            bytes.get(part);
            parts.add(part);
        }
        return new JoinMessage(KINDS.get(kind), rank, number, parts);
    }

    byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(FIXED
                + parts.stream().mapToInt(part -> Integer.BYTES + part.length).sum());
        bytes.put((byte) kind.ordinal()).putInt(rank).putLong(number);
        parts.forEach(part -> bytes.putInt(part.length).put(part));
        return bytes.array();
    }

    byte[] bytes() {
        return parts.isEmpty() ? new byte[0] : parts.get(0);
    }

    String text() {
        return new String(bytes(), UTF_8);
    }
}
