package dev.gex.legacy;

import dev.gex.Message;
import java.util.Objects;

/** Identifies the message that a handler is running for. It is valid until the handler returns. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_token_t {
    private final Message message;

    /** Wraps the message of a core handler, so that it can call {@code gasnet_AMReply*}. */
    public gasnet_token_t(Message message) {
        this.message = Objects.requireNonNull(message, "message");
    }

    /** Returns the core's message, through which a GASNet-1 handler may reply too. */
    public Message message() {
        return message;
    }
}
