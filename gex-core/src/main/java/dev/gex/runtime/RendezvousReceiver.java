package dev.gex.runtime;

import dev.gex.GexException;
import dev.gex.Memory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The large messages that are arriving at one messenger. Only handlers use it, and they run one at a time. */
final class RendezvousReceiver {
    /** The reply to an announcement if no buffer can be allocated. Any other reply is a receive id, counting from 1. */
    static final long REFUSED = -1;

    /**
     * The limit on buffers kept for reuse. Fresh memory costs a fault for each page, which takes longer than the copy.
     */
    private static final long MAX_SPARE_BYTES = 64 << 20;

    private static final int MAX_SPARES = 4;

    private final Messenger.Receiver receiver;
    private final Map<Long, PendingReceive> arriving = new HashMap<>();

    /** The buffers kept for reuse, smallest first. */
    private final List<Memory> spares = new ArrayList<>();

    private long lastReceiveId;

    private static final class PendingReceive {
        final int source;
        final long tag;
        final Memory buffer;
        final Memory payload;
        long filled;

        PendingReceive(int source, long tag, Memory buffer, long nbytes) {
            this.source = source;
            this.tag = tag;
            this.buffer = buffer;
            this.payload = buffer.slice(0, nbytes);
        }
    }

    RendezvousReceiver(Messenger.Receiver receiver) {
        this.receiver = receiver;
    }

    /** Allocates a buffer for an announced message, and returns its receive id or {@link #REFUSED}. */
    long open(int source, long tag, long nbytes) {
        try {
            arriving.put(lastReceiveId + 1, new PendingReceive(source, tag, acquireBuffer(nbytes), nbytes));
            return ++lastReceiveId;
        } catch (GexException outOfMemory) {
            return REFUSED;
        }
    }

    /** Stores a fragment, and delivers the message if it is now complete. Returns the receive id. */
    long fill(long number, long offset, Memory piece) {
        PendingReceive receive = Objects.requireNonNull(arriving.get(number), "a piece of no announced message");
        piece.copyTo(0, receive.payload, offset, piece.size());
        receive.filled += piece.size();
        if (receive.filled == receive.payload.size()) {
            arriving.remove(number);
            receiver.receive(receive.source, receive.tag, receive.payload);
            recycleBuffer(receive.buffer);
        }
        return number;
    }

    /** Drops all buffers. Called once no more messages can arrive. */
    void clear() {
        arriving.clear();
        spares.clear();
    }

    private Memory acquireBuffer(long nbytes) {
        for (int i = 0; i < spares.size(); i++) {
            if (spares.get(i).size() >= nbytes) {
                return spares.remove(i);
            }
        }
        return Memory.allocate(nbytes);
    }

    private void recycleBuffer(Memory buffer) {
        if (buffer.size() <= MAX_SPARE_BYTES) {
            spares.add(buffer);
            spares.sort(Comparator.comparingLong(Memory::size));
            while (spares.size() > MAX_SPARES
                    || spares.stream().mapToLong(Memory::size).sum() > MAX_SPARE_BYTES) {
                spares.remove(0);
            }
        }
    }
}
