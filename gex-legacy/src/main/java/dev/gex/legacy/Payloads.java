package dev.gex.legacy;

import dev.gex.Memory;
import org.jspecify.annotations.Nullable;

/**
 * Normalises the source of a Medium or a Long. GASNet ignores the source of an empty payload, whereas the core checks
 * it.
 */
final class Payloads {
    private static final Memory NOTHING = Memory.of(new byte[0]);

    private Payloads() {}

    static Memory memory(String call, @Nullable Memory source, long nbytes) {
        if (nbytes == 0) {
            return NOTHING;
        }
        if (source == null) {
            throw Errors.badArgument(call, "the source of " + nbytes + " bytes is null");
        }
        return source;
    }

    static long offset(long offset, long nbytes) {
        return nbytes == 0 ? 0 : offset;
    }
}
