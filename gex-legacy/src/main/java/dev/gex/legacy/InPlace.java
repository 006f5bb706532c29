package dev.gex.legacy;

import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.RemoteSegment;
import dev.gex.Segment;
import dev.gex.legacy.internal.Node;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Handles transfers whose source is exactly their destination, which GASNet allows. The core rejects them like any
 * other overlap, without side effects. So this class is consulted only after a rejection, and costs other transfers
 * nothing.
 *
 * <p>Such a put or get has nothing to copy. A Long must still run its handler, so it is sent with no payload and with a
 * key in place of its destination address. The {@link Dispatcher} uses the key to find the payload.
 */
final class InPlace {
    private static final Memory NOTHING = Memory.of(new byte[0]);

    /**
     * Keys count up from a value that is not a valid address, and that no program is likely to send with an empty Long.
     */
    private static final AtomicLong LAST_KEY = new AtomicLong(0x9e37_79b9_7f4a_7c15L);

    private static final Map<Long, Memory> PAYLOADS = new ConcurrentHashMap<>();

    /** The indices of the handlers that are {@link Dispatcher}s, and so can look up a key. */
    private static final Set<Integer> DISPATCHED = ConcurrentHashMap.newKeySet();

    /** Sends the request or the reply again, with another source and destination. */
    @FunctionalInterface
    interface LongSend {
        void send(Memory source, long nbytes, long destination);
    }

    private InPlace() {}

    static void dispatches(int handler) {
        DISPATCHED.add(handler);
    }

    /** Sends a Long that the core has refused, or throws {@code refusal} again if it is not in place. */
    static void sendLong(
            IllegalArgumentException refusal,
            int rank,
            int handler,
            long address,
            @Nullable Memory source,
            long offset,
            long nbytes,
            LongSend rest) {
        Memory payload = require(refusal, rank, address, source, offset, nbytes);
        Node node = Node.attached("a Long");
        if (nbytes > node.am().maxLong()) {
            throw refusal;
        }
        if (rank != node.rank() || !DISPATCHED.contains(handler)) {
            // Neither a neighbour nor a core handler could look up a key, so send a copy of the bytes instead.
            Memory copy = Memory.allocate(nbytes);
            payload.copyTo(0, copy, 0, nbytes);
            rest.send(copy, nbytes, address);
            return;
        }
        long key = LAST_KEY.incrementAndGet();
        PAYLOADS.put(key, payload);
        try {
            rest.send(NOTHING, 0, key);
        } catch (RuntimeException e) {
            PAYLOADS.remove(key);
            throw e;
        }
    }

    /**
     * Returns the message to pass to the handler. For a Long that was sent in place, that is a view with the original
     * payload.
     */
    static Message restored(Message message) {
        if (message.payload().size() > 0 || PAYLOADS.isEmpty() || message.kind() != MessageKind.LONG) {
            return message;
        }
        Memory payload = PAYLOADS.remove(message.destination());
        if (payload == null) {
            return message;
        }
        InvocationHandler view = (proxy, method, arguments) -> {
            try {
                // The real method runs too, so that the core still rejects a message whose handler has returned.
                Object result = method.invoke(message, arguments);
                return switch (method.getName()) {
                    case "payload" -> payload;
                    case "destination" -> payload.address();
                    default -> result;
                };
            } catch (InvocationTargetException e) {
                throw e.getTargetException();
            }
        };
        return (Message) Proxy.newProxyInstance(Message.class.getClassLoader(), new Class<?>[] {Message.class}, view);
    }

    /** Returns the memory that both ranges refer to, or rethrows {@code refusal} if they are not identical. */
    static Memory require(
            IllegalArgumentException refusal,
            int rank,
            long address,
            @Nullable Memory local,
            long offset,
            long nbytes) {
        Node node = Node.attached("a transfer");
        if (local == null
                || !local.isNative()
                || nbytes <= 0
                || rank < 0
                || rank >= node.world().size()) {
            throw refusal;
        }
        RemoteSegment segment = node.world().findSegment(rank).orElseThrow(() -> refusal);
        Optional<Memory> mapped =
                rank == node.rank() ? node.client().endpoint().segment().map(Segment::memory) : segment.mapped();
        long start = address - segment.address();
        // The slices check both ranges.
        return mapped.filter(memory ->
                        memory.address() + start == local.slice(offset, nbytes).address())
                .orElseThrow(() -> refusal)
                .slice(start, nbytes);
    }
}
