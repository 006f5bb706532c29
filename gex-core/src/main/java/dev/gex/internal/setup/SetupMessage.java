package dev.gex.internal.setup;

import dev.gex.GexException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.zip.DeflaterInputStream;
import java.util.zip.InflaterInputStream;

/** The encoding of set-up exchanges and control packets: numbers, bytes, text and lists of those, read in the order written. */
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

    /**
     * Adds a number as eight bytes. A job's first exchange starts with these, so that ranks of any two versions
     * can compare their versions.
     */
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

    /** Adds a list, whose items {@code writer} adds. */
    public <T> SetupMessage add(Collection<T> items, BiConsumer<SetupMessage, T> writer) {
        add(items.size());
        for (T item : items) {
            writer.accept(this, item);
        }
        return this;
    }

    /** Adds a map by names, whose values {@code writer} adds. */
    public <T> SetupMessage add(Map<String, T> map, BiConsumer<SetupMessage, T> writer) {
        add(map.size());
        for (Map.Entry<String, T> entry : map.entrySet()) {
            writer.accept(add(entry.getKey()), entry.getValue());
        }
        return this;
    }

    public byte[] toBytes() {
        return buffer.toByteArray();
    }

    /** Compresses the entries of an exchange into one value. Ranks say much the same, so little but their addresses is left. */
    public static byte[] pack(List<byte[]> entries) {
        byte[] list = new SetupMessage().add(entries, SetupMessage::add).toBytes();
        try (InputStream packed = new DeflaterInputStream(new ByteArrayInputStream(list))) {
            return packed.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<byte[]> unpack(byte[] packed) {
        try (InputStream list = new InflaterInputStream(new ByteArrayInputStream(packed))) {
            return reader(list.readAllBytes()).list(Reader::bytes);
        } catch (IOException | BufferUnderflowException e) {
            throw new GexException("Gex.init: the entries of an exchange cannot be read: " + e, e);
        }
    }

    public static Reader reader(byte[] entry) {
        return new Reader(entry);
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
            if (count < 0 || count > bytes.remaining()) {
                throw new BufferUnderflowException();
            }
            // Most peers have an empty key, which is kept for each of them.
            byte[] value = count == 0 ? NOTHING : new byte[count];
            bytes.get(value);
            return value;
        }

        public <T> List<T> list(Function<Reader, T> reader) {
            List<T> items = new ArrayList<>();
            for (long left = number(); left > 0; left--) {
                items.add(reader.apply(this));
            }
            return items;
        }

        public <T> Map<String, T> map(Function<Reader, T> reader) {
            Map<String, T> map = new LinkedHashMap<>();
            for (long left = number(); left > 0; left--) {
                map.put(text(), reader.apply(this));
            }
            return map;
        }

        public String text() {
            return new String(bytes(), StandardCharsets.UTF_8);
        }
    }
}
