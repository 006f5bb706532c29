package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.FID_EP__ATOMIC;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_EP__MSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FID_EP__RMA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ADDR_UNSPEC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_COMPLETION;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CSWAP;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_DELIVERY_COMPLETE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_INJECT_COMPLETE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_IOC__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_IOC__COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__DATATYPE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__DESC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__IOV_COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__MSG_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__OP;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__RMA_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_ATOMIC__RMA_IOV_COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__DESC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__IOV_COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__MSG_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__RMA_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG_RMA__RMA_IOV_COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG__CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG__DESC;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG__IOV_COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MSG__MSG_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MULTI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_ATOMIC__COMPWRITEMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_ATOMIC__COMPWRITEVALID;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_ATOMIC__READWRITEMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_ATOMIC__READWRITEVALID;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_MSG__INJECT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_MSG__RECVMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_MSG__SENDMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_RMA__READMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_RMA__WRITEMSG;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOC__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOC__COUNT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOC__KEY;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOV__ADDR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOV__KEY;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RMA_IOV__LEN;
import static dev.gex.conduit.ofi.libfabric.Abi.IOVEC__IOV_BASE;
import static dev.gex.conduit.ofi.libfabric.Abi.IOVEC__IOV_LEN;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_IOC;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_MSG;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_MSG_ATOMIC;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_MSG_RMA;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_RMA_IOC;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_RMA_IOV;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__IOVEC;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.NativeCalls;

/**
 * Posts an endpoint's operations. Each method returns 0, {@code -FI_EAGAIN} or another negative error number.
 *
 * <p>The calls that take a struct are used because they take flags, and few enough arguments to be cheap from Java. The
 * provider reads a struct only during the call, so there is one of each, filled in as far as it can be.
 */
public final class Transmitter {
    private static final int MESSAGE = 0;
    private static final int RMA = MESSAGE + SIZEOF__FI_MSG;
    private static final int ATOMIC = RMA + SIZEOF__FI_MSG_RMA;
    private static final int LOCAL = ATOMIC + SIZEOF__FI_MSG_ATOMIC;
    private static final int REMOTE = LOCAL + SIZEOF__IOVEC;
    private static final int WORD = REMOTE + SIZEOF__FI_RMA_IOV;
    private static final int OPERAND = WORD + SIZEOF__FI_RMA_IOC;
    private static final int COMPARAND = OPERAND + SIZEOF__FI_IOC;
    private static final int RESULT = COMPARAND + SIZEOF__FI_IOC;
    private static final int DESCRIPTOR = RESULT + SIZEOF__FI_IOC;
    private static final int COUNT = DESCRIPTOR + Long.BYTES;

    /** Where an atomic operation's three values lie in its buffer. */
    public static final int OPERAND_OFFSET = 0;

    public static final int COMPARAND_OFFSET = 8;
    public static final int RESULT_OFFSET = 16;

    private final Memory structs = Memory.allocate(COUNT + Long.BYTES);
    private final long base = structs.address();
    private final long endpoint;
    private final boolean atomics;

    Transmitter(long endpoint, boolean atomics) {
        this.endpoint = endpoint;
        this.atomics = atomics;
        structs.putLong(MESSAGE + FI_MSG__MSG_IOV, base + LOCAL);
        structs.putLong(MESSAGE + FI_MSG__DESC, base + DESCRIPTOR);
        structs.putLong(MESSAGE + FI_MSG__IOV_COUNT, 1);
        structs.putLong(RMA + FI_MSG_RMA__MSG_IOV, base + LOCAL);
        structs.putLong(RMA + FI_MSG_RMA__DESC, base + DESCRIPTOR);
        structs.putLong(RMA + FI_MSG_RMA__IOV_COUNT, 1);
        structs.putLong(RMA + FI_MSG_RMA__RMA_IOV, base + REMOTE);
        structs.putLong(RMA + FI_MSG_RMA__RMA_IOV_COUNT, 1);
        structs.putLong(ATOMIC + FI_MSG_ATOMIC__MSG_IOV, base + OPERAND);
        structs.putLong(ATOMIC + FI_MSG_ATOMIC__DESC, base + DESCRIPTOR);
        structs.putLong(ATOMIC + FI_MSG_ATOMIC__IOV_COUNT, 1);
        structs.putLong(ATOMIC + FI_MSG_ATOMIC__RMA_IOV, base + WORD);
        structs.putLong(ATOMIC + FI_MSG_ATOMIC__RMA_IOV_COUNT, 1);
        structs.putLong(WORD + FI_RMA_IOC__COUNT, 1);
        structs.putLong(OPERAND + FI_IOC__COUNT, 1);
        structs.putLong(COMPARAND + FI_IOC__COUNT, 1);
        structs.putLong(RESULT + FI_IOC__COUNT, 1);
    }

    /** Names the local buffer of the next operation other than {@link #inject}. */
    public Transmitter with(long address, long nbytes, long descriptor) {
        Raw.putLong(base + LOCAL + IOVEC__IOV_BASE, address);
        Raw.putLong(base + LOCAL + IOVEC__IOV_LEN, nbytes);
        Raw.putLong(base + DESCRIPTOR, descriptor);
        return this;
    }

    /** Sends a short message, whose bytes are free on return. It has no completion. */
    public int inject(long peer, long address, int nbytes) {
        return (int) NativeCalls.call(
                Fid.method(endpoint, FID_EP__MSG, FI_OPS_MSG__INJECT), endpoint, address, nbytes, peer, 0, 0);
    }

    /** Sends the buffer, and completes when it is free. */
    public int send(long peer, long context) {
        return message(FI_OPS_MSG__SENDMSG, peer, context, FI_COMPLETION | FI_INJECT_COMPLETE);
    }

    /** Offers the buffer for as many messages as fit. */
    public int receive(long context) {
        return message(FI_OPS_MSG__RECVMSG, FI_ADDR_UNSPEC, context, FI_COMPLETION | FI_MULTI_RECV);
    }

    /** Writes the buffer to a peer's region, or reads it from there, and completes when the bytes are visible. */
    public int transfer(boolean write, long peer, long remoteAddress, long key, long context) {
        Raw.putLong(base + REMOTE + FI_RMA_IOV__ADDR, remoteAddress);
        Raw.putLong(base + REMOTE + FI_RMA_IOV__LEN, Raw.getLong(base + LOCAL + IOVEC__IOV_LEN));
        Raw.putLong(base + REMOTE + FI_RMA_IOV__KEY, key);
        Raw.putLong(base + RMA + FI_MSG_RMA__ADDR, peer);
        Raw.putLong(base + RMA + FI_MSG_RMA__CONTEXT, context);
        long function = Fid.method(endpoint, FID_EP__RMA, write ? FI_OPS_RMA__WRITEMSG : FI_OPS_RMA__READMSG);
        // Any weaker completion of a write says only that the bytes have left, or have reached the other adapter.
        return (int)
                NativeCalls.call(function, endpoint, base + RMA, FI_COMPLETION | (write ? FI_DELIVERY_COMPLETE : 0));
    }

    /** Says whether {@link #atomic} can do an operation. */
    public boolean hasAtomic(int datatype, int op) {
        if (!atomics) {
            return false;
        }
        int entry = op == FI_CSWAP ? FI_OPS_ATOMIC__COMPWRITEVALID : FI_OPS_ATOMIC__READWRITEVALID;
        long valid = Fid.method(endpoint, FID_EP__ATOMIC, entry);
        return (int) NativeCalls.call(valid, endpoint, datatype, op, base + COUNT, 0, 0) == 0
                && structs.getLong(COUNT) != 0;
    }

    /** Operates on one word with the values in the buffer. It always fetches, so its completion proves its effect. */
    public int atomic(int datatype, int op, long peer, long remoteAddress, long key, long context) {
        long values = Raw.getLong(base + LOCAL + IOVEC__IOV_BASE);
        Raw.putLong(base + OPERAND + FI_IOC__ADDR, values + OPERAND_OFFSET);
        Raw.putLong(base + COMPARAND + FI_IOC__ADDR, values + COMPARAND_OFFSET);
        Raw.putLong(base + RESULT + FI_IOC__ADDR, values + RESULT_OFFSET);
        Raw.putLong(base + WORD + FI_RMA_IOC__ADDR, remoteAddress);
        Raw.putLong(base + WORD + FI_RMA_IOC__KEY, key);
        Raw.putLong(base + ATOMIC + FI_MSG_ATOMIC__ADDR, peer);
        Raw.putInt(base + ATOMIC + FI_MSG_ATOMIC__DATATYPE, datatype);
        Raw.putInt(base + ATOMIC + FI_MSG_ATOMIC__OP, op);
        Raw.putLong(base + ATOMIC + FI_MSG_ATOMIC__CONTEXT, context);
        long message = base + ATOMIC;
        long descriptor = base + DESCRIPTOR;
        long result = base + RESULT;
        // Without this, cxi answers from its adapter's cache, before the target's processor can see the new value.
        long flags = FI_COMPLETION | FI_DELIVERY_COMPLETE;
        if (op == FI_CSWAP) {
            long swap = Fid.method(endpoint, FID_EP__ATOMIC, FI_OPS_ATOMIC__COMPWRITEMSG);
            return (int) NativeCalls.callWide(
                    swap, endpoint, message, base + COMPARAND, descriptor, 1, result, descriptor, 1, flags);
        }
        long fetch = Fid.method(endpoint, FID_EP__ATOMIC, FI_OPS_ATOMIC__READWRITEMSG);
        return (int) NativeCalls.call(fetch, endpoint, message, result, descriptor, 1, flags);
    }

    private int message(int entry, long peer, long context, long flags) {
        Raw.putLong(base + MESSAGE + FI_MSG__ADDR, peer);
        Raw.putLong(base + MESSAGE + FI_MSG__CONTEXT, context);
        return (int) NativeCalls.call(Fid.method(endpoint, FID_EP__MSG, entry), endpoint, base + MESSAGE, flags);
    }
}
