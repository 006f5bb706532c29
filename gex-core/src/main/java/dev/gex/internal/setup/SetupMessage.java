package dev.gex.internal.setup;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.agrona.ExpandableArrayBuffer;

/** What one rank tells the others in a set-up exchange: numbers, bytes and text, read in the order written. */
public final class SetupMessage {
    private final ExpandableArrayBuffer buffer = new ExpandableArrayBuffer();
    private int length;

    public SetupMessage add(long value) {
        buffer.putLong(length, value, ByteOrder.BIG_ENDIAN);
        length += Long.BYTES;
        return this;
    }

    public SetupMessage add(byte[] bytes) {
        add(bytes.length);
        buffer.putBytes(length, bytes);
        length += bytes.length;
        return this;
    }

    public SetupMessage add(String text) {
        return add(text.getBytes(StandardCharsets.UTF_8));
    }

    public byte[] toBytes() {
        return Arrays.copyOf(buffer.byteArray(), length);
    }

    public static List<Reader> readers(List<byte[]> entries) {
        return entries.stream().map(Reader::new).toList();
    }

    /** Reads one entry. */
    public static final class Reader {
        private static final byte[] NOTHING = {};

        private final ByteBuffer bytes;

        private Reader(byte[] entry) {
            bytes = ByteBuffer.wrap(entry);
        }

        public long number() {
            return bytes.getLong();
        }

        public int smallNumber() {
            return Math.toIntExact(number());
        }

        public byte[] bytes() {
            int count = smallNumber();
            // Most peers have an empty key, which is kept for each of them.
            byte[] value = count == 0 ? NOTHING : new byte[count];
            bytes.get(value);
            return value;
        }

        public String text() {
            return new String(bytes(), StandardCharsets.UTF_8);
        }
    }
}
