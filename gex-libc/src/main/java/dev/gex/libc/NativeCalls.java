package dev.gex.libc;

import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.HeapInvocationBuffer;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.LastError;
import com.kenai.jffi.Type;
import java.util.Arrays;

/**
 * Calls C functions by address, without allocating. Arguments and results are integers or pointers. Cast a C
 * {@code int} result to {@code int}: its upper half is not defined.
 */
public final class NativeCalls {
    private static final Invoker INVOKER = Invoker.getInstance();
    private static final CallContext THREE = context(3, false);
    private static final CallContext SIX = context(6, false);
    private static final CallContext NINE = context(9, false);
    private static final CallContext SIX_WITH_ERRNO = context(6, true);

    private NativeCalls() {}

    /** Calls a function of up to three arguments. Spare ones are ignored, as they are passed in registers. */
    public static long call(long function, long a, long b, long c) {
        return INVOKER.invokeN3(THREE, function, a, b, c);
    }

    /** Calls a function of up to six arguments. */
    public static long call(long function, long a, long b, long c, long d, long e, long f) {
        return INVOKER.invokeN6(SIX, function, a, b, c, d, e, f);
    }

    /** Calls a function of up to nine arguments. This one allocates, and takes ten times as long as the others. */
    public static long callWide(long function, long... arguments) {
        HeapInvocationBuffer buffer = new HeapInvocationBuffer(NINE);
        for (long argument : Arrays.copyOf(arguments, NINE.getParameterCount())) {
            buffer.putLong(argument);
        }
        return INVOKER.invokeLong(NINE, function, buffer);
    }

    /** Calls a function of up to six arguments, and keeps its {@link #errno}. */
    public static long callWithErrno(long function, long a, long b, long c, long d, long e, long f) {
        return INVOKER.invokeN6(SIX_WITH_ERRNO, function, a, b, c, d, e, f);
    }

    /** Returns the error that this thread's last {@link #callWithErrno} left. */
    public static int errno() {
        return LastError.getInstance().get();
    }

    private static CallContext context(int arguments, boolean saveErrno) {
        Type[] types = new Type[arguments];
        Arrays.fill(types, Type.SINT64);
        return CallContext.getCallContext(Type.SINT64, types, CallingConvention.DEFAULT, saveErrno);
    }
}
