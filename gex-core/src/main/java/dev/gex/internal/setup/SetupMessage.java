package dev.gex.internal.setup;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** What one rank tells the others in a set-up exchange: numbers, bytes and text, read in the order written. */
public final class SetupMessage {
    private static final int MORE = 0x80;

    private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

    /** Adds a number as a varint: seven bits to a byte, lowest first. Every rank gets every message, so size matters. */
    public SetupMessage add(long value) {
        long rest = value;
        for (; (rest & -MORE) != 0; rest >>>= 7) {
            buffer.write((int) rest | MORE);
        }
        buffer.write((int) rest);
        return this;
    }

    /** Adds a number as eight bytes, which every release reads alike. A job's first words are such, so that versions can be compared. */
    public SetupMessage addFixed(long value) {
        buffer.writeBytes(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
        return this;
    }

    public SetupMessage add(byte[] bytes) {
        add(bytes.length);
        buffer.writeBytes(bytes);
        return this;
    }

    public SetupMessage add(String text) {
        return add(text.getBytes(StandardCharsets.UTF_8));
    }

    public byte[] toBytes() {
        return buffer.toByteArray();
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
            long value = 0;
            for (int shift = 0; ; shift += 7) {
                int next = bytes.get();
                value |= (long) (next & (MORE - 1)) << shift;
                if (next >= 0) {
                    return value;
                }
            }
        }

        public long fixedNumber() {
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
