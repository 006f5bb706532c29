package dev.gex.internal.wire;

import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Puts together the payloads that a {@link FragmentSender} has split, whose parts arrive in any order. Used under the
 * dispatch lock.
 *
 * <pre>
 *   fragment   the size of the whole payload (8), the sender's number for it (8), this part's position (8), the part
 * </pre>
 */
public final class Reassembler {
    /** The bytes of a fragment before its part. */
    public static final int HEADER = 24;

    public static final int TOTAL = 0;
    public static final int POSITION = 16;
    static final int SERIAL = 8;

    private final Map<Key, Assembly> arriving = new HashMap<>();

    /** Its methods are written out, because linking a record's own slows start-up. */
    private record Key(int source, long serial) {
        @Override
        public boolean equals(Object object) {
            return object instanceof Key other && source == other.source && serial == other.serial;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(serial) * 0x9e3779b9 + source;
        }
    }

    /** One payload that is arriving. */
    public static final class Assembly {
        private final long total;
        private final @Nullable Span bytes;
        private long received;

        /** Collects {@code total} bytes in {@code bytes}, or only counts them if that is null. */
        public Assembly(long total, @Nullable Span bytes) {
            this.total = total;
            this.bytes = bytes;
        }

        /** Takes the part at a native address. */
        public void add(long position, long address, int length) {
            if (!Span.fits(position, length, bytes == null ? total : bytes.size())) {
                throw new GexException(
                        "%d bytes at offset %d lie outside their message of %d".formatted(length, position, total));
            }
            if (bytes != null) {
                bytes.copyFromAddress(position, address, length);
            }
            received += length;
        }

        public boolean isWhole() {
            return received == total;
        }

        public @Nullable Span bytes() {
            return bytes;
        }
    }

    /** Makes one that drops what a failed rank has left unfinished. */
    public Reassembler(ProgressEngine engine) {
        engine.onPeerFailure(peer -> {
            // The last parts from a rank that has left may have arrived, and not yet been read.
            if (!engine.state().hasBegunToLeave(peer)) {
                arriving.keySet().removeIf(key -> key.source() == peer);
            }
        });
    }

    /**
     * Takes a fragment of {@code length} bytes, and returns the payload that it belongs to. For the first to arrive,
     * {@code memory} is given the payload's size, and says where that goes, or with null that it is to be dropped.
     */
    public Assembly add(int source, long fragment, int length, LongFunction<@Nullable Span> memory) {
        Operations.requireLength(length, HEADER);
        Key key = new Key(source, Raw.getLong(fragment + SERIAL));
        Assembly known = arriving.get(key);
        long total = Raw.getLong(fragment + TOTAL);
        Assembly assembly = known != null ? known : new Assembly(total, memory.apply(total));
        assembly.add(Raw.getLong(fragment + POSITION), fragment + HEADER, length - HEADER);
        if (assembly.isWhole()) {
            arriving.remove(key);
        } else if (known == null) {
            arriving.put(key, assembly);
        }
        return assembly;
    }

    /** Drops the payload that a fragment belongs to, of which no more will come. */
    public void forget(int source, long fragment) {
        arriving.remove(new Key(source, Raw.getLong(fragment + SERIAL)));
    }
}
