package dev.gex.legacy;

import dev.gex.Handler;
import dev.gex.HandlerSpec;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.legacy.internal.Node;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A core handler that calls a GASNet-1 handler. Each prototype has a generated subclass that spreads the arguments. */
abstract class Dispatcher implements Handler {
    private final boolean takesPayload;
    private final int argCount;

    // The core reuses its messages, one for requests and one for replies, so their tokens can be reused too.
    private @Nullable gasnet_token_t first;
    private @Nullable gasnet_token_t second;

    Dispatcher(Object fnptr, boolean takesPayload, int argCount) {
        Objects.requireNonNull(fnptr, "fnptr");
        this.takesPayload = takesPayload;
        this.argCount = argCount;
    }

    static Message messageOf(String call, @Nullable gasnet_token_t token) {
        Node.attached(call);
        if (token == null) {
            throw Errors.badArgument(call, "the token is null");
        }
        return token.message();
    }

    /** Describes the prototype to the core, which then refuses a message that does not fit it. */
    final HandlerSpec spec(int row) {
        HandlerSpec spec = HandlerSpec.named("table[" + row + "]").args(argCount);
        return takesPayload ? spec.only(MessageKind.MEDIUM, MessageKind.LONG) : spec.only(MessageKind.SHORT);
    }

    @SuppressWarnings("ReferenceEquality")
    final gasnet_token_t tokenOf(Message message) {
        gasnet_token_t token = first;
        if (token != null && token.message() == message) {
            return token;
        }
        token = second;
        return token != null && token.message() == message ? token : remember(message);
    }

    private gasnet_token_t remember(Message message) {
        gasnet_token_t token = new gasnet_token_t(message);
        second = first;
        first = token;
        return token;
    }
}
