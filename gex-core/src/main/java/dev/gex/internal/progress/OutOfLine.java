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
    private final MethodHandle handle;
    private final IntSupplier target;

    public OutOfLine(IntSupplier target) {
        this.target = target;
        try {
            handle = MethodHandles.publicLookup()
                    .findVirtual(IntSupplier.class, "getAsInt", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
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
}
