package dev.gex.legacy;

import dev.gex.legacy.internal.Node;
import dev.gex.legacy.internal.NotReadyException;
import org.jspecify.annotations.Nullable;

/** Turns the core's exceptions into return codes. C clients often ignore those, so the reason is printed too. */
final class Errors {
    private Errors() {}

    /**
     * Returns the code for a bad argument or a call that came too early. Any other exception is rethrown: such errors
     * are fatal in GASNet, and a loop around {@code gasnet_AMPoll} would never end if a failed job were only a code.
     */
    static int codeOf(String call, RuntimeException cause) {
        if (cause instanceof NotReadyException) {
            return report(call, Gasnet.GASNET_ERR_NOT_INIT, cause.getMessage());
        }
        if (cause instanceof IllegalArgumentException || cause instanceof IndexOutOfBoundsException) {
            return report(call, Gasnet.GASNET_ERR_BAD_ARG, cause.getMessage());
        }
        throw cause;
    }

    static IllegalArgumentException badArgument(String call, String problem) {
        return new IllegalArgumentException(Node.attached(call).message(call, problem));
    }

    /** Throws unless a variadic call's {@code numargs} matches the number of arguments that follow it. */
    static void checkCount(String call, int numargs, int[] args) {
        if (numargs != args.length) {
            throw badArgument(call, "numargs is %d, but %d arguments follow it".formatted(numargs, args.length));
        }
    }

    static int report(String call, int code, @Nullable String reason) {
        System.err.println(call + " returns " + Gasnet.gasnet_ErrorName(code) + ": " + reason);
        return code;
    }
}
