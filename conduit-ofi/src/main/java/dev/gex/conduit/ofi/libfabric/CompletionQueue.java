package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.FID_CQ__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_DATA_ENTRY__BUF;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_DATA_ENTRY__FLAGS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_DATA_ENTRY__LEN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_DATA_ENTRY__OP_CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ERR_ENTRY__ERR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ERR_ENTRY__ERR_DATA;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ERR_ENTRY__FLAGS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ERR_ENTRY__OP_CONTEXT;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_CQ_ERR_ENTRY__PROV_ERRNO;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EACCES;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EAGAIN;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EAVAIL;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_EINVAL;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ENOKEY;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ENOSYS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_MULTI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_CQ__READ;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_CQ__READERR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS_CQ__STRERROR;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_RECV;
import static dev.gex.conduit.ofi.libfabric.Abi.SIZEOF__FI_CQ_DATA_ENTRY;

import dev.gex.Memory;
import dev.gex.internal.memory.Raw;
import dev.gex.libc.CStrings;
import dev.gex.libc.NativeCalls;

/** An endpoint's completions, which come in any order. Reading them is also what makes a software provider work. */
public final class CompletionQueue {
    private static final int BATCH = 64;

    /** More than {@code fi_cq_err_entry} needs, since 2.x has lengthened it. */
    private static final int ERROR_ENTRY = 256;

    private static final int ERROR_TEXT = 256;

    private final Memory entries = Memory.allocate((long) BATCH * SIZEOF__FI_CQ_DATA_ENTRY);
    private final Libfabric library;
    private final long queue;

    /** Hears how operations end. {@code released} says that the provider has done with a multi-receive buffer. */
    public interface CompletionListener {
        /** An operation has completed. The address and length are a received message's, and otherwise mean nothing. */
        void completed(long context, long address, long nbytes, boolean released);

        /** An operation has failed. The context is 0 for one that had none. */
        void failed(long context, CompletionError error, boolean released);
    }

    /**
     * Why an operation failed, in libfabric's words.
     *
     * @param invalidOperation whether it was the operation itself that was wrong, rather than the way to the peer
     */
    public record CompletionError(String text, boolean invalidOperation) {
        public static CompletionError of(Libfabric library, int errorNumber) {
            return new CompletionError(library.describe(errorNumber), isInvalidOperation(Math.abs(errorNumber)));
        }

        private static boolean isInvalidOperation(int errorNumber) {
            return errorNumber == FI_EACCES
                    || errorNumber == FI_EINVAL
                    || errorNumber == FI_ENOKEY
                    || errorNumber == FI_ENOSYS;
        }
    }

    CompletionQueue(Libfabric library, long queue) {
        this.library = library;
        this.queue = queue;
    }

    /** Hands over a bounded number of completions, and returns how many. */
    public int read(CompletionListener listener) {
        long first = entries.address();
        int count = (int) NativeCalls.call(Fid.method(queue, FID_CQ__OPS, FI_OPS_CQ__READ), queue, first, BATCH);
        if (count == -FI_EAGAIN) {
            return 0;
        }
        if (count == -FI_EAVAIL) {
            return readError(listener);
        }
        library.check("fi_cq_read", count);
        for (int i = 0; i < count; i++) {
            long entry = first + (long) i * SIZEOF__FI_CQ_DATA_ENTRY;
            long flags = Raw.getLong(entry + FI_CQ_DATA_ENTRY__FLAGS);
            // A buffer's release comes with its last message or on its own, and then the length is not defined.
            listener.completed(
                    Raw.getLong(entry + FI_CQ_DATA_ENTRY__OP_CONTEXT),
                    Raw.getLong(entry + FI_CQ_DATA_ENTRY__BUF),
                    (flags & FI_RECV) == 0 ? 0 : Raw.getLong(entry + FI_CQ_DATA_ENTRY__LEN),
                    (flags & FI_MULTI_RECV) != 0);
        }
        return count;
    }

    private int readError(CompletionListener listener) {
        // The entry is an input too: leftovers in it would be taken for a buffer to write the details to.
        entries.fill(0, ERROR_ENTRY + ERROR_TEXT, (byte) 0);
        long entry = entries.address();
        int count = (int) NativeCalls.call(Fid.method(queue, FID_CQ__OPS, FI_OPS_CQ__READERR), queue, entry, 0);
        if (count == -FI_EAGAIN) {
            return 0;
        }
        library.check("fi_cq_readerr", count);
        CompletionError error = CompletionError.of(library, Raw.getInt(entry + FI_CQ_ERR_ENTRY__ERR));
        int providerError = Raw.getInt(entry + FI_CQ_ERR_ENTRY__PROV_ERRNO);
        if (providerError != 0) {
            long explain = Fid.method(queue, FID_CQ__OPS, FI_OPS_CQ__STRERROR);
            long data = Raw.getLong(entry + FI_CQ_ERR_ENTRY__ERR_DATA);
            String detail = CStrings.read(
                    NativeCalls.call(explain, queue, providerError, data, entry + ERROR_ENTRY, ERROR_TEXT, 0));
            if (!detail.isEmpty() && !detail.equals(error.text())) {
                error = new CompletionError(error.text() + " (" + detail + ")", error.invalidOperation());
            }
        }
        boolean released = (Raw.getLong(entry + FI_CQ_ERR_ENTRY__FLAGS) & FI_MULTI_RECV) != 0;
        listener.failed(Raw.getLong(entry + FI_CQ_ERR_ENTRY__OP_CONTEXT), error, released);
        return 1;
    }
}
