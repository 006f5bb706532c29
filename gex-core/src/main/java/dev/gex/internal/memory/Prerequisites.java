package dev.gex.internal.memory;

import dev.gex.GexException;
import java.nio.ByteOrder;
import org.agrona.concurrent.AtomicBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Checks what the JVM must provide before Gex touches memory, so that users get a one-line message and not a linkage
 * error.
 */
public final class Prerequisites {
    private static final @Nullable String PROBLEM = findProblem();

    private Prerequisites() {}

    public static void check() {
        if (PROBLEM != null) {
            throw new GexException(PROBLEM);
        }
    }

    /** Throws unless Agrona's buffers can work. */
    static void checkAgrona() {
        if (!Raw.INTERNAL) {
            throw new GexException("an Agrona buffer needs this JVM flag: " + flag());
        }
    }

    private static String flag() {
        Module agrona = AtomicBuffer.class.getModule();
        return "--add-opens java.base/jdk.internal.misc=" + (agrona.isNamed() ? agrona.getName() : "ALL-UNNAMED");
    }

    private static @Nullable String findProblem() {
        try {
            Raw.arrayStart(new char[0]);
        } catch (UnsupportedOperationException denied) {
            return "this JVM denies access through sun.misc.Unsafe, so Gex needs this JVM flag: " + flag();
        }
        return ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN) ? null : "Gex needs a little-endian machine";
    }
}
