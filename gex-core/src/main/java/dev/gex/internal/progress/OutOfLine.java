package dev.gex.internal.progress;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntSupplier;
import org.agrona.LangUtil;

/**
 * A call that the JIT compiler does not inline, since it goes through a method handle that is no constant. Otherwise
 * every loop that polls gets its own copy of the conduits and the handlers, and compiles it again whenever any part is
 * deoptimized. That takes seconds from a core that the ranks need. The call costs a few nanoseconds.
 */
public final class OutOfLine {
    /** An array's elements are not constants to the compiler. */
    private static final MethodHandle[] RUN = {find(Runnable.class, "run", void.class)};

    private final MethodHandle handle = find(IntSupplier.class, "getAsInt", int.class);
    private final IntSupplier target;

    public OutOfLine(IntSupplier target) {
        this.target = target;
    }

    /** Runs an action that has arguments, without inlining it. */
    public static void run(Runnable action) {
        try {
            RUN[0].invokeExact(action);
        } catch (Throwable thrown) {
            LangUtil.rethrowUnchecked(thrown);
        }
    }

    public int call() {
        try {
            return (int) handle.invokeExact(target);
        } catch (Throwable thrown) {
            LangUtil.rethrowUnchecked(thrown);
            return 0;
        }
    }

    private static MethodHandle find(Class<?> type, String name, Class<?> result) {
        try {
            return MethodHandles.publicLookup().findVirtual(type, name, MethodType.methodType(result));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }
}
