package dev.gex.legacy;

import dev.gex.Message;

/**
 * The message that a handler is running for, valid until it returns. A mixed client converts either way: a GASNet-1
 * handler may reply through {@link #message}, and a core handler may wrap its message to call {@code gasnet_AMReply*}.
 */
@SuppressWarnings("checkstyle:TypeName")
public record gasnet_token_t(Message message) {}
