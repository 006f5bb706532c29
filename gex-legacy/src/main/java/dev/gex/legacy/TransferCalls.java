package dev.gex.legacy;

import static dev.gex.LocalCompletion.DEFER;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.legacy.internal.Node;
import dev.gex.legacy.internal.OwnSegment;

/**
 * Contiguous puts and gets. None needs alignment, so the only difference in a bulk form is that a non-blocking put may
 * keep reading its source after it returns. A transfer whose source is exactly its destination completes at once.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class TransferCalls {
    TransferCalls() {}

    /** Writes to a node's segment, and returns once the data is there. */
    public static void gasnet_put(int node, long dest, Memory src, long offset, long nbytes) {
        put("gasnet_put", node, dest, src, offset, nbytes);
    }

    /** The form of {@code gasnet_put} whose source is an address in this node's segment. */
    public static void gasnet_put(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put", src, nbytes);
        gasnet_put(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** The same as {@code gasnet_put}. */
    public static void gasnet_put_bulk(int node, long dest, Memory src, long offset, long nbytes) {
        put("gasnet_put_bulk", node, dest, src, offset, nbytes);
    }

    /** The form of {@code gasnet_put_bulk} whose source is an address in this node's segment. */
    public static void gasnet_put_bulk(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put_bulk", src, nbytes);
        gasnet_put_bulk(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** Starts a put whose source may be changed as soon as this returns. */
    public static Event gasnet_put_nb(int node, long dest, Memory src, long offset, long nbytes) {
        Rma rma = Node.communicating("gasnet_put_nb").rma();
        try {
            return rma.putNb(node, dest, src, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, dest, src, offset, nbytes);
            return Event.done();
        }
    }

    /** The form of {@code gasnet_put_nb} whose source is an address in this node's segment. */
    public static Event gasnet_put_nb(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put_nb", src, nbytes);
        return gasnet_put_nb(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** Starts a put whose source must stay as it is until the handle has been synced. */
    public static Event gasnet_put_nb_bulk(int node, long dest, Memory src, long offset, long nbytes) {
        Rma rma = Node.communicating("gasnet_put_nb_bulk").rma();
        try {
            return rma.putNb(node, dest, src, offset, nbytes, DEFER);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, dest, src, offset, nbytes);
            return Event.done();
        }
    }

    /** The form of {@code gasnet_put_nb_bulk} whose source is an address in this node's segment. */
    public static Event gasnet_put_nb_bulk(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put_nb_bulk", src, nbytes);
        return gasnet_put_nb_bulk(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** Starts an implicit put whose source may be changed as soon as this returns. */
    public static void gasnet_put_nbi(int node, long dest, Memory src, long offset, long nbytes) {
        Rma rma = Node.communicating("gasnet_put_nbi").rma();
        try {
            rma.putNbi(node, dest, src, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, dest, src, offset, nbytes);
        }
    }

    /** The form of {@code gasnet_put_nbi} whose source is an address in this node's segment. */
    public static void gasnet_put_nbi(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put_nbi", src, nbytes);
        gasnet_put_nbi(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** Starts an implicit put whose source must stay as it is until it has been synced. */
    public static void gasnet_put_nbi_bulk(int node, long dest, Memory src, long offset, long nbytes) {
        Rma rma = Node.communicating("gasnet_put_nbi_bulk").rma();
        try {
            rma.putNbi(node, dest, src, offset, nbytes, DEFER);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, dest, src, offset, nbytes);
        }
    }

    /** The form of {@code gasnet_put_nbi_bulk} whose source is an address in this node's segment. */
    public static void gasnet_put_nbi_bulk(int node, long dest, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_put_nbi_bulk", src, nbytes);
        gasnet_put_nbi_bulk(node, dest, own.memory(), own.offsetOf(src), nbytes);
    }

    /** Reads from a node's segment. */
    public static void gasnet_get(Memory dest, long offset, int node, long src, long nbytes) {
        get("gasnet_get", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get} whose destination is an address in this node's segment. */
    public static void gasnet_get(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get", dest, nbytes);
        gasnet_get(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** The same as {@code gasnet_get}. */
    public static void gasnet_get_bulk(Memory dest, long offset, int node, long src, long nbytes) {
        get("gasnet_get_bulk", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get_bulk} whose destination is an address in this node's segment. */
    public static void gasnet_get_bulk(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get_bulk", dest, nbytes);
        gasnet_get_bulk(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** Starts a get. */
    public static Event gasnet_get_nb(Memory dest, long offset, int node, long src, long nbytes) {
        return getNb("gasnet_get_nb", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get_nb} whose destination is an address in this node's segment. */
    public static Event gasnet_get_nb(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get_nb", dest, nbytes);
        return gasnet_get_nb(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** The same as {@code gasnet_get_nb}. */
    public static Event gasnet_get_nb_bulk(Memory dest, long offset, int node, long src, long nbytes) {
        return getNb("gasnet_get_nb_bulk", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get_nb_bulk} whose destination is an address in this node's segment. */
    public static Event gasnet_get_nb_bulk(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get_nb_bulk", dest, nbytes);
        return gasnet_get_nb_bulk(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** Starts an implicit get. */
    public static void gasnet_get_nbi(Memory dest, long offset, int node, long src, long nbytes) {
        getNbi("gasnet_get_nbi", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get_nbi} whose destination is an address in this node's segment. */
    public static void gasnet_get_nbi(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get_nbi", dest, nbytes);
        gasnet_get_nbi(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** The same as {@code gasnet_get_nbi}. */
    public static void gasnet_get_nbi_bulk(Memory dest, long offset, int node, long src, long nbytes) {
        getNbi("gasnet_get_nbi_bulk", dest, offset, node, src, nbytes);
    }

    /** The form of {@code gasnet_get_nbi_bulk} whose destination is an address in this node's segment. */
    public static void gasnet_get_nbi_bulk(long dest, int node, long src, long nbytes) {
        OwnSegment own = OwnSegment.holding("gasnet_get_nbi_bulk", dest, nbytes);
        gasnet_get_nbi_bulk(own.memory(), own.offsetOf(dest), node, src, nbytes);
    }

    /** Writes the low {@code nbytes} bytes of {@code value}, from 1 to 8, as an integer of that width. */
    public static void gasnet_put_val(int node, long dest, long value, int nbytes) {
        Node.communicating("gasnet_put_val").rma().putValue(node, dest, value, nbytes);
    }

    /** Starts a {@code gasnet_put_val}. */
    public static Event gasnet_put_nb_val(int node, long dest, long value, int nbytes) {
        return Node.communicating("gasnet_put_nb_val").rma().putValueNb(node, dest, value, nbytes);
    }

    /** Starts an implicit {@code gasnet_put_val}. */
    public static void gasnet_put_nbi_val(int node, long dest, long value, int nbytes) {
        Node.communicating("gasnet_put_nbi_val").rma().putValueNbi(node, dest, value, nbytes);
    }

    /** Reads an unsigned integer of 1 to 8 bytes. */
    public static long gasnet_get_val(int node, long src, int nbytes) {
        return Node.communicating("gasnet_get_val").rma().getValue(node, src, nbytes);
    }

    /** Starts a {@code gasnet_get_val}. */
    public static gasnet_valget_handle_t gasnet_get_nb_val(int node, long src, int nbytes) {
        Node self = Node.communicating("gasnet_get_nb_val");
        if (nbytes < 1 || nbytes > Long.BYTES) {
            throw new IllegalArgumentException(
                    self.message("gasnet_get_nb_val", "a value of " + nbytes + " bytes is outside 1 to 8"));
        }
        // Like the core, this assumes a little-endian machine, where the low bytes come first.
        long[] value = new long[1];
        return new gasnet_valget_handle_t(self.rma().getNb(node, src, Memory.of(value), 0, nbytes), value);
    }

    /** Waits for a {@code gasnet_get_nb_val}, and returns its value. */
    public static long gasnet_wait_syncnb_valget(gasnet_valget_handle_t handle) {
        Node.communicating("gasnet_wait_syncnb_valget");
        return handle.await();
    }

    private static void put(String call, int node, long dest, Memory src, long offset, long nbytes) {
        Rma rma = Node.communicating(call).rma();
        try {
            rma.put(node, dest, src, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, dest, src, offset, nbytes);
        }
    }

    private static void get(String call, Memory dest, long offset, int node, long src, long nbytes) {
        Rma rma = Node.communicating(call).rma();
        try {
            rma.get(node, src, dest, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, src, dest, offset, nbytes);
        }
    }

    private static Event getNb(String call, Memory dest, long offset, int node, long src, long nbytes) {
        Rma rma = Node.communicating(call).rma();
        try {
            return rma.getNb(node, src, dest, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, src, dest, offset, nbytes);
            return Event.done();
        }
    }

    private static void getNbi(String call, Memory dest, long offset, int node, long src, long nbytes) {
        Rma rma = Node.communicating(call).rma();
        try {
            rma.getNbi(node, src, dest, offset, nbytes);
        } catch (IllegalArgumentException refusal) {
            InPlace.require(refusal, node, src, dest, offset, nbytes);
        }
    }
}
