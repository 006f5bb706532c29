package dev.gex.runtime;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** What a caller is told of an exception at its target. */
record RemoteFailure(String type, @Nullable String message, String trace) {
    static final Codec<RemoteFailure> CODEC = Codec.of(RemoteFailure.class);

    static RemoteFailure of(Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        StringWriter trace = new StringWriter();
        cause.printStackTrace(new PrintWriter(trace));
        return new RemoteFailure(cause.getClass().getName(), cause.getMessage(), trace.toString());
    }
}
