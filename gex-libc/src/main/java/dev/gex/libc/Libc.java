package dev.gex.libc;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.memory.ResourceLimit;
import java.lang.ref.Reference;

/**
 * The C library's functions that set up shared memory, sockets, libfabric and PMI. They go through jffi alone, because
 * a job that needs only these should not pay for loading JNR-FFI.
 *
 * <p>A call is repeated if a signal interrupts it, and throws {@link GexException} if it fails. Its {@code purpose},
 * such as "open /dev/shm/x", follows "cannot" in the message. The caller keeps a {@link Memory} argument reachable.
 */
public final class Libc {
    private static final int EINTR = 4;
    private static final int ENOMEM = 12;
    private static final int EMFILE = 24;
    private static final int EFBIG = 27;
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int STATX_BLOCKS = 0x400;
    private static final int STATX_SIZE = 256;
    private static final int STX_BLOCKS = 48;

    private Libc() {}

    /** Returns a function's address, for {@link NativeCalls}. */
    public static long function(String name) {
        return NativeLibrary.process().function(name);
    }

    /** Returns the C library's message for an error number, and names any {@code ulimit} that may be the cause. */
    public static String describe(int errno) {
        String text = CStrings.read(NativeCalls.call(function("strerror"), errno, 0, 0));
        return switch (errno) {
            case EMFILE -> text + "; raise ulimit -n";
            case EFBIG -> text + ResourceLimit.advice(ResourceLimit.FILE_SIZE);
            case ENOMEM -> text + ResourceLimit.advice(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA);
            default -> text;
        };
    }

    /** Returns the exception for a function that has failed with this error number. */
    public static GexException failure(String purpose, String function, int errno) {
        return new GexException("cannot %s: %s: %s".formatted(purpose, function, describe(errno)));
    }

    public static int open(String purpose, String path, int flags) {
        return callWithText(purpose, "open", CStrings.of(path), flags);
    }

    public static int memfdCreate(String purpose, String name, int flags) {
        return callWithText(purpose, "memfd_create", CStrings.of(name), flags);
    }

    /** Makes a file, and writes its name over the template. */
    public static int mkostemp(String purpose, Memory template, int flags) {
        return callWithText(purpose, "mkostemp", template, flags);
    }

    public static int eventfd(String purpose, int initialCount, int flags) {
        return intCall(purpose, "eventfd", initialCount, flags);
    }

    /** Closes a descriptor. It never throws or repeats, because Linux frees the descriptor whatever the result. */
    public static void close(int descriptor) {
        NativeCalls.call(function("close"), descriptor, 0, 0);
    }

    /** Removes a file's name if it can, and otherwise does nothing. */
    public static void tryUnlink(String path) {
        Memory text = CStrings.of(path);
        NativeCalls.call(function("unlink"), text.address(), 0, 0);
        Reference.reachabilityFence(text);
    }

    public static long lseek(String purpose, int descriptor, long offset, int whence) {
        return longCall(purpose, "lseek", descriptor, offset, whence);
    }

    public static void ftruncate(String purpose, int descriptor, long nbytes) {
        intCall(purpose, "ftruncate", descriptor, nbytes);
    }

    public static void fallocate(String purpose, int descriptor, long offset, long nbytes) {
        intCall(purpose, "fallocate", descriptor, 0, offset, nbytes);
    }

    /**
     * Returns the bytes that a file takes on its file system. Unlike {@code struct stat}, {@code statx} has one layout.
     */
    public static long allocatedBytes(String purpose, int descriptor) {
        Memory path = CStrings.of("");
        Memory status = Memory.allocate(STATX_SIZE);
        intCall(purpose, "statx", descriptor, path.address(), AT_EMPTY_PATH, STATX_BLOCKS, status.address());
        Reference.reachabilityFence(path);
        return status.getLong(STX_BLOCKS) * 512;
    }

    /** Maps a file from its start, and returns the mapping's address. */
    public static long mmap(String purpose, long address, long nbytes, int protection, int flags, int descriptor) {
        return longCall(purpose, "mmap", address, nbytes, protection, flags, descriptor, 0);
    }

    public static void munmap(String purpose, long address, long nbytes) {
        intCall(purpose, "munmap", address, nbytes);
    }

    public static void mincore(String purpose, long address, long nbytes, Memory resident) {
        intCall(purpose, "mincore", address, nbytes, resident.address());
    }

    /** Sets a variable of the process's own environment, which {@link System#getenv} does not show. */
    public static void setenv(String name, String value, boolean overwrite) {
        Memory text = CStrings.of(value);
        callWithText("set " + name, "setenv", CStrings.of(name), text.address(), overwrite ? 1 : 0);
        Reference.reachabilityFence(text);
    }

    public static void unsetenv(String name) {
        callWithText("unset " + name, "unsetenv", CStrings.of(name));
    }

    /** Returns a variable of the process's own environment, or no text if it is not set. */
    public static String getenv(String name) {
        Memory text = CStrings.of(name);
        long value = NativeLibrary.process().call("getenv", text.address());
        Reference.reachabilityFence(text);
        return CStrings.read(value);
    }

    public static int pageSize() {
        return intCall("get the size of a page", "getpagesize");
    }

    /** Initializes a semaphore that processes share, with a count of zero. */
    public static void semInit(String purpose, long semaphore) {
        intCall(purpose, "sem_init", semaphore, 1, 0);
    }

    public static int socket(String purpose, int family, int type) {
        return intCall(purpose, "socket", family, type, 0);
    }

    public static void bind(String purpose, int socket, Memory address) {
        intCall(purpose, "bind", socket, address.address(), address.size());
    }

    /** Writes the socket's own address into {@code address}. */
    public static void getsockname(String purpose, int socket, Memory address) {
        Memory length = intHolding((int) address.size());
        intCall(purpose, "getsockname", socket, address.address(), length.address());
        Reference.reachabilityFence(length);
    }

    /** Reads an option whose value is an {@code int}. */
    public static int getsockopt(String purpose, int socket, int level, int option) {
        Memory value = intHolding(0);
        Memory length = intHolding(Integer.BYTES);
        intCall(purpose, "getsockopt", socket, level, option, value.address(), length.address());
        Reference.reachabilityFence(length);
        return value.getInt(0);
    }

    /** Sets an option whose value is an {@code int}, and says whether the kernel accepted it. */
    public static boolean trySetsockopt(int socket, int level, int option, int value) {
        Memory holder = intHolding(value);
        int status = (int)
                NativeCalls.call(function("setsockopt"), socket, level, option, holder.address(), Integer.BYTES, 0);
        Reference.reachabilityFence(holder);
        return status == 0;
    }

    /** Sends some leading part of the bytes, and returns its length. */
    public static long send(String purpose, int socket, Memory bytes, int flags) {
        return longCall(purpose, "send", socket, bytes.address(), bytes.size(), flags);
    }

    /** Receives into the buffer, and returns the number of bytes, which is 0 at the end of the stream. */
    public static long recv(String purpose, int socket, Memory buffer) {
        return longCall(purpose, "recv", socket, buffer.address(), buffer.size(), 0);
    }

    /** Calls a function that returns an {@code int}. */
    static int intCall(String purpose, String name, long... arguments) {
        return (int) call(purpose, name, true, arguments);
    }

    /** Calls a function that returns a pointer, a size or an offset. */
    static long longCall(String purpose, String name, long... arguments) {
        return call(purpose, name, false, arguments);
    }

    /** Calls a function whose first argument is a text. */
    private static int callWithText(String purpose, String name, Memory text, long... rest) {
        long[] arguments = new long[1 + rest.length];
        arguments[0] = text.address();
        System.arraycopy(rest, 0, arguments, 1, rest.length);
        try {
            return intCall(purpose, name, arguments);
        } finally {
            Reference.reachabilityFence(text);
        }
    }

    private static Memory intHolding(int value) {
        Memory holder = Memory.allocate(Integer.BYTES);
        holder.putInt(0, value);
        return holder;
    }

    private static long call(String purpose, String name, boolean returnsInt, long[] arguments) {
        while (true) {
            long result = NativeLibrary.process().call(name, arguments);
            if ((returnsInt ? (int) result : result) != -1) {
                return result;
            }
            int errno = NativeCalls.errno();
            if (errno != EINTR) {
                throw failure(purpose, name, errno);
            }
        }
    }
}
