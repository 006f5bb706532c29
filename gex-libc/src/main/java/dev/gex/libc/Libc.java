package dev.gex.libc;

import dev.gex.GexException;
import dev.gex.internal.memory.ResourceLimit;
import java.util.Arrays;

/** Functions of the C library that fail by returning -1 and setting {@code errno}, for set-up rather than speed. */
public final class Libc {
    private static final int EINTR = 4;
    private static final int ENOMEM = 12;
    private static final int EMFILE = 24;
    private static final int EFBIG = 27;
    private static final int MAX_ARGUMENTS = 6;

    private Libc() {}

    /** Returns a function's address, for {@link NativeCalls}. */
    public static long function(String name) {
        return NativeLibrary.process().function(name);
    }

    /**
     * Calls a function that returns an {@code int}, again if a signal interrupts it.
     *
     * @param purpose what it is for, such as "open /dev/shm/x", to follow "cannot" in the exception
     */
    public static int intCall(String purpose, String name, long... arguments) {
        return (int) call(purpose, name, true, arguments);
    }

    /** Does {@link #intCall} for a function that returns a pointer, a size or an offset. */
    public static long longCall(String purpose, String name, long... arguments) {
        return call(purpose, name, false, arguments);
    }

    /** Returns the C library's words for an error number, and names any {@code ulimit} that may be behind it. */
    public static String describe(int errno) {
        String text = CStrings.read(NativeCalls.call(function("strerror"), errno, 0, 0));
        return switch (errno) {
            case EMFILE -> text + "; raise ulimit -n";
            case EFBIG -> text + ResourceLimit.advice(ResourceLimit.FILE_SIZE);
            case ENOMEM -> text + ResourceLimit.advice(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA);
            default -> text;
        };
    }

    private static long call(String purpose, String name, boolean narrow, long[] arguments) {
        long function = function(name);
        long[] a = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        while (true) {
            long result = NativeCalls.callWithErrno(function, a[0], a[1], a[2], a[3], a[4], a[5]);
            if ((narrow ? (int) result : result) != -1) {
                return result;
            }
            int errno = NativeCalls.errno();
            if (errno != EINTR) {
                throw new GexException("cannot %s: %s: %s".formatted(purpose, name, describe(errno)));
            }
        }
    }
}
