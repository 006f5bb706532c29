package dev.gex.conduit.ofi.libfabric;

import static dev.gex.conduit.ofi.libfabric.Abi.FID__OPS;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_ENABLE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS__BIND;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS__CLOSE;
import static dev.gex.conduit.ofi.libfabric.Abi.FI_OPS__CONTROL;

import dev.gex.internal.memory.Raw;
import dev.gex.libc.NativeCalls;

/** What the headers' inline functions do for any libfabric object. */
final class Fid {
    private Fid() {}

    /** Returns a function from one of an object's tables. */
    static long method(long object, int table, int entry) {
        return Raw.getLong(Raw.getLong(object + table) + entry);
    }

    static int bind(long object, long other, long flags) {
        return (int) NativeCalls.call(method(object, FID__OPS, FI_OPS__BIND), object, other, flags);
    }

    static int enable(long object) {
        return control(object, FI_ENABLE, 0);
    }

    static int control(long object, int command, long argument) {
        return (int) NativeCalls.call(method(object, FID__OPS, FI_OPS__CONTROL), object, command, argument);
    }

    /** Closes an object, or does nothing if it is null. */
    static int close(long object) {
        return object == 0 ? 0 : (int) NativeCalls.call(method(object, FID__OPS, FI_OPS__CLOSE), object, 0, 0);
    }
}
