package dev.gex.run.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Encodes values as the parts of a {@link ControlPacket}. A {@link Reader} decodes them in the same order. */
public final class ControlParts {
    private final List<byte[]> parts = new ArrayList<>();

    public ControlParts bytes(byte[] bytes) {
        parts.add(bytes);
        return this;
    }

    public ControlParts number(long number) {
        return bytes(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
    }

    public ControlParts text(String text) {
        return bytes(text.getBytes(UTF_8));
    }

    public ControlParts texts(Collection<String> texts) {
        number(texts.size());
        for (String text : texts) {
            text(text);
        }
        return this;
    }

    public ControlParts lists(List<List<String>> lists) {
        number(lists.size());
        lists.forEach(this::texts);
        return this;
    }

    public ControlParts map(Map<String, String> map) {
        return texts(map.keySet()).texts(map.values());
    }

    public ControlPacket toPacket(ControlKind kind, int rank, int number) {
        return new ControlPacket(kind, rank, number, parts);
    }

    /** Reads what {@link ControlParts} wrote. */
    public static final class Reader {
        private final Iterator<byte[]> parts;

        public Reader(ControlPacket packet) {
            parts = packet.parts().iterator();
        }

        public boolean hasMore() {
            return parts.hasNext();
        }

        public byte[] bytes() {
            return parts.next();
        }

        public long number() {
            return ByteBuffer.wrap(bytes()).getLong();
        }

        public String text() {
            return new String(bytes(), UTF_8);
        }

        public List<String> texts() {
            List<String> texts = new ArrayList<>();
            for (long count = number(); count > 0; count--) {
                texts.add(text());
            }
            return texts;
        }

        public List<List<String>> lists() {
            List<List<String>> lists = new ArrayList<>();
            for (long count = number(); count > 0; count--) {
                lists.add(texts());
            }
            return lists;
        }

        public Map<String, String> map() {
            Map<String, String> map = new LinkedHashMap<>();
            List<String> keys = texts();
            Iterator<String> values = texts().iterator();
            for (String key : keys) {
                map.put(key, values.next());
            }
            return map;
        }
    }
}
