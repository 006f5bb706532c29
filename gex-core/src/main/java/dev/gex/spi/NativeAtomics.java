package dev.gex.spi;

import dev.gex.AtomicOp;
import dev.gex.DataType;

/**
 * A conduit's own atomics on registered segments, under the rules of {@link NativeRma}. They are not coherent with the
 * processor's, so a domain that uses them does so for every target, this rank and its neighbours included.
 */
public interface NativeAtomics {
    /** Says whether the conduit has an operation. The answer is the same on every rank. */
    boolean supports(DataType type, AtomicOp op);

    /**
     * Starts an operation on an aligned word, or returns false if there is no room now. Values are raw bits, in the low
     * half for a 32-bit type.
     */
    boolean start(
            NativeRma.Target target,
            long remoteAddress,
            DataType type,
            AtomicOp op,
            long operand1,
            long operand2,
            Observer observer);

    /** Hears how one operation ends. */
    interface Observer {
        /** The operation has taken effect. {@code fetched} means nothing if it fetches nothing. */
        void completed(long fetched);

        void failed(String reason);
    }
}
