package dev.gex.internal.memory;

import dev.gex.GexException;
import java.nio.ByteOrder;
import org.agrona.UnsafeApi;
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

    private static @Nullable String findProblem() {
        Module agrona = UnsafeApi.class.getModule();
        if (!Object.class.getModule().isExported("jdk.internal.misc", agrona)) {
            return "Gex needs this JVM flag: --add-opens java.base/jdk.internal.misc="
                    + (agrona.isNamed() ? agrona.getName() : "ALL-UNNAMED");
        }
        return ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN) ? null : "Gex needs a little-endian machine";
    }
}
